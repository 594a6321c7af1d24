pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Makes a test of each file that matches `pattern`, linked with the remaining arguments.
function(add_unit_tests prefix pattern)
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    foreach(source ${sources})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${prefix}_${name} ${source})
        set_target_properties(${prefix}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_link_libraries(${prefix}_${name} PRIVATE ${ARGN} PkgConfig::CMOCKA)
        add_test(NAME ${prefix}_${name} COMMAND ${prefix}_${name})
    endforeach()
endfunction()
