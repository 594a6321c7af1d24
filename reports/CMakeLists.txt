pkg_check_modules(REPORTS REQUIRED IMPORTED_TARGET glib-2.0>=2.58 libdw jansson zlib libzstd>=1.4
    libevent_core>=2.1 libevent_extra>=2.1)
find_library(IBERTY_LIBRARY NAMES iberty_pic iberty REQUIRED)
file(RELATIVE_PATH SHIM_FROM_COMMAND ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libmleak.so)
file(GLOB REPORTS_SOURCES CONFIGURE_DEPENDS */*.c)

add_library(mleak_page STATIC)
function(embed name)
    list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/render/page/ OUTPUT_VARIABLE files)
    string(REPLACE ";" "," inputs "${files}")
    add_custom_command(OUTPUT ${name}.c DEPENDS ${files} embed.cmake VERBATIM COMMAND ${CMAKE_COMMAND}
        -DNAME=${name} -DOUTPUT=${name}.c -DINPUTS=${inputs} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
    target_sources(mleak_page PRIVATE ${name}.c)
endfunction()
embed(page_body body.html)
embed(page_style style.css)
embed(page_script words.js charts.js findings.js flame.js processes.js main.js)

# What the sources need, apart from common/. The tests compile them a second time.
add_library(mleak_reports_needs INTERFACE)
target_compile_definitions(mleak_reports_needs INTERFACE
    MLEAK_VERSION="${PROJECT_VERSION}" MLEAK_SOVERSION="${MLEAK_SOVERSION}"
    MLEAK_SHIM_FROM_COMMAND="${SHIM_FROM_COMMAND}")
target_link_libraries(mleak_reports_needs INTERFACE mleak_heap mleak_page PkgConfig::REPORTS ${IBERTY_LIBRARY} m)

add_library(mleak_reports STATIC ${REPORTS_SOURCES})
target_link_libraries(mleak_reports PUBLIC mleak_common mleak_reports_needs)

add_executable(command main.c)
set_target_properties(command PROPERTIES OUTPUT_NAME mleak ENABLE_EXPORTS ON)
target_link_libraries(command PRIVATE mleak_reports)
install(TARGETS command)
install(FILES ${PROJECT_SOURCE_DIR}/docs/report.schema.json mleak.rules.yml
    DESTINATION ${CMAKE_INSTALL_DATADIR}/mleak)

if(MLEAK_TESTS)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tests/reports ${PROJECT_BINARY_DIR}/tests/reports)
endif()
