enable_language(CXX)
find_package(Threads REQUIRED)

# These are read as users' programs are, so a sanitizer must not replace their malloc.
set_directory_properties(PROPERTIES LINK_OPTIONS ""
    COMPILE_OPTIONS "-O0;-g;-fno-builtin;-Wall;-Wextra;$<$<BOOL:${MLEAK_WERROR}>:-Werror>")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_CXX_STANDARD 17)

add_executable(heap_allocates allocates.c)
target_link_libraries(heap_allocates PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_executable(heap_named named.cpp)
add_executable(heap_named_stripped named.cpp)
target_link_options(heap_named_stripped PRIVATE -s -no-pie)
