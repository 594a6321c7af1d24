# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build --output-on-failure
cmake_minimum_required(VERSION 3.18)
project(leak_tests C)
enable_testing()
find_program(MLEAK mleak REQUIRED)

# add_leak_test(NAME TARGET ARGUMENT...) fails if the program fails or leaks.
function(add_leak_test name target)
    add_test(NAME ${name} COMMAND ${MLEAK} run --check --dir captures/${name} --write html=${name}.html
             -- $<TARGET_FILE:${target}> ${ARGN})
endfunction()

add_executable(greet greet.c)
target_compile_options(greet PRIVATE -g)
add_leak_test(greets_one greet world)
add_leak_test(greets_many greet north south east west) # fails: greet.c has a leak
