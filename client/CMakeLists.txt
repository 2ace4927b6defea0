# The Python package carries the outline's rules as a file, and this library as text.
set(rules_file ${PROJECT_SOURCE_DIR}/python/opkiln/_outline/rules.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rules_file})
file(READ ${rules_file} rules)
configure_file(outline/rules_text.cc.in rules_text.cc @ONLY)

add_library(opkiln_client STATIC client.cc external_files.cc local_files.cc outline/onnx.cc outline/ort.cc
  outline/rules.cc payload.cc proxy.cc token_source.cc transport.cc ${CMAKE_CURRENT_BINARY_DIR}/rules_text.cc)
target_link_libraries(opkiln_client PUBLIC opkiln_messages opkiln_support PRIVATE opkiln_stubs)
target_compile_features(opkiln_client PUBLIC cxx_std_20)

add_executable(opkiln command/check.cc command/command_line.cc command/comparison.cc command/libraries.cc
  command/main.cc command/output.cc command/products.cc command/releases.cc command/report/findings.cc
  command/report/junit.cc command/report/markdown.cc command/report/plain.cc command/sample_values.cc
  command/samples.cc command/upgrade.cc command/usage.cc)
target_link_libraries(opkiln PRIVATE opkiln_client opkiln_model)
# CLI11 takes half a minute to optimise, and runs once.
set_source_files_properties(command/command_line.cc PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS OPKILN_VERSION="${PROJECT_VERSION}")

include(static.cmake)
