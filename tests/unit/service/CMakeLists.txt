add_executable(service_test condensed_test.cc plan_test.cc process_test.cc turns_test.cc verdict_test.cc)
target_link_libraries(service_test PRIVATE opkiln_fleet GTest::gtest_main)
target_compile_options(service_test PRIVATE -O0)
gtest_discover_tests(service_test)
