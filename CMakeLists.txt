cmake_minimum_required(VERSION 3.16)
project(mleak VERSION 0.1.0 LANGUAGES C ASM
        DESCRIPTION "Names the line that keeps growing in a long-running job")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(MLEAK_WERROR "Treat compiler warnings as errors" OFF)
option(MLEAK_TESTS "Build the unit tests, which need cmocka" OFF)

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
find_package(PkgConfig REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Laid out as an installation is, so that the shim and the command find each other here too.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 $<$<BOOL:${MLEAK_WERROR}>:-Werror>)

add_subdirectory(common)
add_subdirectory(shim)
add_subdirectory(reports)
add_subdirectory(allocator)
add_subdirectory(io)
add_subdirectory(python)
if(MLEAK_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()

install(EXPORT mleak NAMESPACE mleak:: FILE mleak-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/mleak)
write_basic_package_version_file(mleak-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH PREFIX_FROM_PKGCONFIG ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/mleak.pc.in mleak.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/mleak-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/mleak)
install(FILES ${PROJECT_BINARY_DIR}/mleak.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
