add_executable(storage_test rollups_test.cc store_test.cc support_test.cc)
target_link_libraries(storage_test PRIVATE opkiln_storage GTest::gtest_main)
target_compile_options(storage_test PRIVATE -O0)
gtest_discover_tests(storage_test)
