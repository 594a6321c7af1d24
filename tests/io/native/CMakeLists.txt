option(MLEAK_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The local parts of the library again, with sanitizers and assertions.
if(NOT CMAKE_CROSSCOMPILING) # an emulator cannot run them
    set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
endif()
add_library(io_sanitized STATIC ${IO_SOURCES} support.c)
target_include_directories(io_sanitized PUBLIC ${PROJECT_SOURCE_DIR}/io/include)
target_compile_options(io_sanitized PUBLIC
    ${SANITIZERS} -O1 -UNDEBUG -U_FORTIFY_SOURCE $<$<BOOL:${MLEAK_FUZZ}>:-fsanitize=fuzzer-no-link>)
target_link_options(io_sanitized PUBLIC ${SANITIZERS})
target_link_libraries(io_sanitized PUBLIC io_compressors pthread)

function(add_sanitized_test name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE io_sanitized)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

add_sanitized_test(io_library library.c)
target_link_libraries(io_library PRIVATE PkgConfig::CMOCKA)

add_sanitized_test(io_soak_sanitized soak.c)
# clang-tidy should see each file once.
set_target_properties(io_sanitized io_soak_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_executable(io_soak soak.c support.c)
target_link_libraries(io_soak PRIVATE mleak_io)
add_test(NAME io_soak COMMAND command run --exact --check --dir captures -- $<TARGET_FILE:io_soak>)
set_tests_properties(io_soak PROPERTIES DISABLED ${CMAKE_CROSSCOMPILING}) # an emulated program cannot start another

if(SANITIZERS) # whose allocator it fails and counts
    # faults.c names the calls to wrap.
    add_sanitized_test(io_faults faults.c fault_scenarios.c)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults.c)
    file(STRINGS faults.c WRAPPED REGEX "^WRAP")
    list(TRANSFORM WRAPPED REPLACE "^WRAP[A-Z_]*\\(([a-z_0-9]+),.*" "-Wl,--wrap=\\1")
    target_link_options(io_faults PRIVATE ${WRAPPED})
endif()

foreach(parser records glob example)
    if(MLEAK_FUZZ)
        add_executable(io_fuzz_${parser} fuzz_${parser}.c)
        target_link_libraries(io_fuzz_${parser} PRIVATE io_sanitized -fsanitize=fuzzer)
    else()
        add_sanitized_test(io_fuzz_${parser} fuzz_${parser}.c fuzz_driver.c)
    endif()
endforeach()
target_sources(io_fuzz_example PRIVATE ${PROJECT_SOURCE_DIR}/python/example/example.c)
