# gs:// and s3://. Only the headers of these libraries are used here; base/libraries.c opens them at run time.
pkg_check_modules(REMOTE REQUIRED libcurl>=7.61 expat jansson>=2.10 libcrypto>=1.1.1)
file(GLOB_RECURSE REMOTE_SOURCES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)

target_sources(mleak_io PRIVATE ${REMOTE_SOURCES})
target_compile_definitions(mleak_io PRIVATE MLEAK_IO_REMOTE)
target_include_directories(mleak_io SYSTEM PRIVATE ${REMOTE_INCLUDE_DIRS})
target_link_libraries(mleak_io PRIVATE mleak_common ${CMAKE_DL_LIBS})
# Its fork handlers and the callbacks of pooled connections must outlive a dlclose.
target_link_options(mleak_io PRIVATE -Wl,-z,nodelete)

if(MLEAK_TESTS)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/io/remote ${PROJECT_BINARY_DIR}/tests/io/remote)
endif()
