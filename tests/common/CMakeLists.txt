add_unit_tests(common test_*.c mleak_common)
