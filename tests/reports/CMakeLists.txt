add_unit_tests(reports */test_*.c mleak_reports)
target_sources(reports_test_epochs PRIVATE ${PROJECT_SOURCE_DIR}/shim/clock/epochs.c)
add_subdirectory(fuzz)
