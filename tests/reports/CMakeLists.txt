add_library(made_up_job STATIC analysis/job.c)
target_link_libraries(made_up_job PUBLIC mleak_reports PkgConfig::CMOCKA)
add_unit_tests(reports */test_*.c made_up_job)
target_sources(reports_test_epochs PRIVATE ${PROJECT_SOURCE_DIR}/shim/clock/epochs.c)

# For scripts/mutate-rules.
add_custom_target(analysis_tests)
file(GLOB analysis_sources analysis/test_*.c)
foreach(source ${analysis_sources})
    get_filename_component(name ${source} NAME_WE)
    add_dependencies(analysis_tests reports_${name})
    set_tests_properties(reports_${name} PROPERTIES LABELS analysis)
endforeach()

add_subdirectory(fuzz)
