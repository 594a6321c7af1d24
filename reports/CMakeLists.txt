pkg_check_modules(REPORTS REQUIRED IMPORTED_TARGET glib-2.0>=2.58 libdw jansson)
find_path(DEMANGLE_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)
file(RELATIVE_PATH SHIM_FROM_COMMAND ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libmleak.so)
file(GLOB REPORTS_SOURCES CONFIGURE_DEPENDS */*.c)

add_library(mleak_reports STATIC ${REPORTS_SOURCES})
target_include_directories(mleak_reports SYSTEM PRIVATE ${DEMANGLE_INCLUDE_DIR})
target_compile_definitions(mleak_reports PUBLIC
    MLEAK_VERSION="${PROJECT_VERSION}" MLEAK_SHIM_FROM_COMMAND="${SHIM_FROM_COMMAND}")
target_link_libraries(mleak_reports PUBLIC mleak_common PkgConfig::REPORTS ${IBERTY_LIBRARY} m)

add_executable(command main.c)
set_target_properties(command PROPERTIES OUTPUT_NAME mleak ENABLE_EXPORTS ON)
target_link_libraries(command PRIVATE mleak_reports)
install(TARGETS command)
