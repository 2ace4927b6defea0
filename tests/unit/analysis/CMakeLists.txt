add_executable(analysis_test architecture_test.cc config_test.cc export_test.cc interface_test.cc
               merge_property_test.cc node_form_test.cc reader_test.cc runtime_test.cc usage_test.cc)
target_link_libraries(analysis_test PRIVATE opkiln_ort GTest::gtest_main)
target_compile_options(analysis_test PRIVATE -O0)
gtest_discover_tests(analysis_test)
