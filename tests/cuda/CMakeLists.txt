# Never installed. Tests put this folder in LD_LIBRARY_PATH.
file(GLOB DRIVER_SOURCES CONFIGURE_DEPENDS driver/*.c)
add_library(test_driver SHARED ${DRIVER_SOURCES})
set_target_properties(test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(test_driver PRIVATE -Wl,-Bsymbolic)
target_link_libraries(test_driver PRIVATE dl pthread)

add_library(test_runtime SHARED runtime.c)
set_target_properties(test_runtime PROPERTIES OUTPUT_NAME cudart SOVERSION 13 C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/runtime)
target_compile_options(test_runtime PRIVATE -Wno-missing-prototypes)
target_link_options(test_runtime PRIVATE -Wl,--default-symver)
target_link_libraries(test_runtime PRIVATE test_driver)
