pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS */test_*.c)
foreach(source ${UNIT_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE mleak_reports PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# With clang and -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link,address this is a libFuzzer program.
add_executable(fuzz_reports fuzz/fuzz_targets.c)
target_link_libraries(fuzz_reports PRIVATE mleak_reports)
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    target_link_options(fuzz_reports PRIVATE -fsanitize=fuzzer)
else()
    target_sources(fuzz_reports PRIVATE fuzz/fuzz_driver.c)
endif()
