# With clang and -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link,address this is a libFuzzer program.
add_executable(fuzz_reports fuzz_targets.c)
set_target_properties(fuzz_reports PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fuzz_reports PRIVATE mleak_reports)
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    target_link_options(fuzz_reports PRIVATE -fsanitize=fuzzer)
else()
    target_sources(fuzz_reports PRIVATE fuzz_driver.c)
endif()
