pkg_check_modules(COMPRESSORS REQUIRED IMPORTED_TARGET zlib libzstd>=1.4 libisal>=2.30)
# Debian 12 has no zlib-ng. Without it, zlib does its part in stream/gzip_encoder.c.
pkg_check_modules(ZLIB_NG IMPORTED_TARGET zlib-ng)
add_library(io_compressors INTERFACE)
target_link_libraries(io_compressors INTERFACE PkgConfig::COMPRESSORS)
if(ZLIB_NG_FOUND)
    target_link_libraries(io_compressors INTERFACE PkgConfig::ZLIB_NG)
    target_compile_definitions(io_compressors INTERFACE HAVE_ZLIB_NG)
endif()

file(GLOB IO_SOURCES CONFIGURE_DEPENDS base/*.c local/*.c ram/*.c schemes/*.c stream/*.c paths/*.c)
set(IO_SOURCES ${IO_SOURCES} PARENT_SCOPE)

add_library(mleak_io SHARED ${IO_SOURCES})
set_target_properties(mleak_io PROPERTIES EXPORT_NAME io)
target_include_directories(mleak_io PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(mleak_io PRIVATE -fno-semantic-interposition)
target_link_options(mleak_io PRIVATE -Wl,-z,defs,--build-id,-Bsymbolic-functions)
target_link_libraries(mleak_io PRIVATE io_compressors pthread)
if(NOT MLEAK_BUNDLE_PREFIX) # zlib-ng may be outside the loader's path
    set_target_properties(mleak_io PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
include(remote/remote.cmake OPTIONAL)

install_versioned_library(mleak_io mleak_io)
install(DIRECTORY include/mleak TYPE INCLUDE)
