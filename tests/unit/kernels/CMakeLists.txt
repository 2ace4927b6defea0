add_executable(kernels_test microkernels_test.cc minifloat_test.cc program_test.cc type_control_test.cc)
target_link_libraries(kernels_test PRIVATE opkiln_device GTest::gmock GTest::gtest_main)
target_compile_options(kernels_test PRIVATE -O0)
gtest_discover_tests(kernels_test)

add_executable(contract_test contract_test.cc passes_test.cc)
target_link_libraries(contract_test PRIVATE opkiln_checked_device GTest::gmock GTest::gtest_main)
target_compile_options(contract_test PRIVATE -O0)
gtest_discover_tests(contract_test)
