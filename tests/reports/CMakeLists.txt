pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS */test_*.c)
foreach(source ${UNIT_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE mleak_reports PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(fuzz)
