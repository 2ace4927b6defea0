add_library(opkiln_client STATIC client.cc local_files.cc outline/onnx.cc outline/ort.cc payload.cc
  proxy.cc transport.cc)
target_link_libraries(opkiln_client PUBLIC opkiln_messages opkiln_support PRIVATE opkiln_stubs)
# Of the model readers it takes only the headers that describe the formats.
add_dependencies(opkiln_client opkiln_ort_schema)
target_include_directories(opkiln_client PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_include_directories(opkiln_client SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_features(opkiln_client PUBLIC cxx_std_20)

add_executable(opkiln command/check.cc command/check_report.cc command/samples.cc command/sample_values.cc
  command/command_line.cc command/libraries.cc command/main.cc
               command/output.cc command/products.cc command/releases.cc command/upgrade.cc command/usage.cc)
target_link_libraries(opkiln PRIVATE opkiln_client opkiln_model)
# CLI11 takes half a minute to optimise, and runs once.
set_source_files_properties(command/command_line.cc PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS OPKILN_VERSION="${PROJECT_VERSION}")

include(static.cmake)
