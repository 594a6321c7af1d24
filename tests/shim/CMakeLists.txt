# The shim once more, with its assertions. Unit tests get the layers beneath the hooks, and so keep their own malloc.
set(UPPER_SOURCES ${SHIM_SOURCES})
list(FILTER UPPER_SOURCES INCLUDE REGEX "/shim/(main.c|hooks/(cuda/)?[^/]+|process/[^/]+)$")
list(REMOVE_ITEM SHIM_SOURCES ${UPPER_SOURCES})

add_library(shim_layers STATIC ${SHIM_SOURCES})
target_link_libraries(shim_layers PUBLIC shim_options)
target_compile_options(shim_layers PUBLIC -O1 -UNDEBUG)

add_library(shim_checked SHARED ${UPPER_SOURCES})
target_link_libraries(shim_checked PRIVATE shim_layers)
set_target_properties(shim_checked PROPERTIES OUTPUT_NAME mleak LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(shim_layers shim_checked PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or the linter reads each file twice

add_library(shim_fixture OBJECT unit/fixture.c)
target_link_libraries(shim_fixture PUBLIC shim_layers PkgConfig::CMOCKA)
add_unit_tests(shim unit/test_*.c shim_fixture m)
target_compile_definitions(shim_test_search PRIVATE IS_EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)
