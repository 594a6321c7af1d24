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

target_link_options(test_remote_parts PRIVATE -Wl,--wrap=now_ms)

# The Python tests build these themselves. Here they are only kept compiling.
add_library(remote_test_helpers OBJECT fake_clock.c fuzz_remote.c with_credentials.c)
use_library_inside(remote_test_helpers)
