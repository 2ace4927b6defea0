add_executable(selection_test selection_test.cc)
target_link_libraries(selection_test PRIVATE opkiln_selection GTest::gmock GTest::gtest_main)
target_compile_options(selection_test PRIVATE -O0)
gtest_discover_tests(selection_test)
