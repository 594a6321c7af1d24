include(CheckCSourceCompiles)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(SANITIZERS -fsanitize=address,undefined,float-cast-overflow)

if(NOT CMAKE_CROSSCOMPILING) # an emulator cannot run them
    set(CMAKE_REQUIRED_LINK_OPTIONS ${SANITIZERS})
    check_c_source_compiles("int main(void) { return 0; }" REPORTS_HAVE_SANITIZERS)
endif()
if(NOT REPORTS_HAVE_SANITIZERS)
    return()
endif()

# reports/ and common/ again. Without optimisation, that takes a fraction of the time of the first compile.
get_target_property(COMMON_SOURCES mleak_common SOURCES)
list(TRANSFORM COMMON_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/common/ REGEX "^[^/]")
list(FILTER REPORTS_SOURCES EXCLUDE REGEX "/reports/(doctor/[^/]+|commands/doctor\\.c)$")
add_library(reports_sanitized STATIC ${REPORTS_SOURCES} ${COMMON_SOURCES})
target_compile_options(reports_sanitized PUBLIC ${SANITIZERS} -fno-sanitize-recover=all -O0 -g1 -U_FORTIFY_SOURCE)
target_link_options(reports_sanitized PUBLIC ${SANITIZERS})
target_link_libraries(reports_sanitized PUBLIC mleak_reports_needs ${CMAKE_DL_LIBS})
set_target_properties(reports_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or the linter reads each file twice

# With clang and -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link this is a libFuzzer program.
add_executable(fuzz_reports fuzz_targets.c)
target_link_libraries(fuzz_reports PRIVATE reports_sanitized)
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    target_link_options(fuzz_reports PRIVATE -fsanitize=fuzzer)
else()
    target_sources(fuzz_reports PRIVATE fuzz_driver.c)
endif()
