pkg_check_modules(COMPRESSORS REQUIRED IMPORTED_TARGET zlib libzstd>=1.4)
file(GLOB IO_SOURCES CONFIGURE_DEPENDS base/*.c local/*.c ram/*.c schemes/*.c stream/*.c paths/*.c)
set(IO_SOURCES ${IO_SOURCES} PARENT_SCOPE)

add_library(mleak_io SHARED ${IO_SOURCES})
set_target_properties(mleak_io PROPERTIES EXPORT_NAME io)
target_include_directories(mleak_io PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(mleak_io PRIVATE -fno-semantic-interposition)
target_link_options(mleak_io PRIVATE -Wl,-z,defs,--build-id,-Bsymbolic-functions)
target_link_libraries(mleak_io PRIVATE PkgConfig::COMPRESSORS pthread)
include(remote/remote.cmake OPTIONAL)

install_versioned_library(mleak_io mleak_io)
install(DIRECTORY include/mleak TYPE INCLUDE)
