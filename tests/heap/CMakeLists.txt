add_subdirectory(programs)

add_library(heap_test_support STATIC child.c)
target_compile_definitions(heap_test_support PUBLIC
    BUILT_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}/programs" SOURCE_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
target_compile_definitions(heap_test_support PRIVATE IS_EMULATED=$<BOOL:${CMAKE_CROSSCOMPILING}>)
target_link_libraries(heap_test_support PUBLIC mleak_heap PkgConfig::CMOCKA)
add_dependencies(heap_test_support heap_allocates heap_named heap_named_stripped)

add_unit_tests(heap */test_*.c heap_test_support)
add_subdirectory(fuzz)
