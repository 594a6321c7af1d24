pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

function(use_library_inside target)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/io/include ${REMOTE_INCLUDE_DIRS})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# From the library's own objects, since it exports none of what these call.
foreach(name test_remote_parts test_remote_addresses)
    add_executable(${name} ${name}.c $<TARGET_OBJECTS:mleak_io>)
    use_library_inside(${name})
    target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA $<TARGET_PROPERTY:mleak_io,LINK_LIBRARIES>)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# test_remote_fuzz.py links it with libFuzzer. Here it is only kept compiling.
add_library(fuzz_remote OBJECT fuzz_remote.c)
use_library_inside(fuzz_remote)
