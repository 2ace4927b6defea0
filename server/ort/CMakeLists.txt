find_package(nlohmann_json REQUIRED)

add_library(opkiln_ort STATIC
  config_reader.cc derivation.cc export.cc global_types.cc hidden_needs.cc kernels.cc names.cc needed.cc
  optimizers.cc plan.cc tracked.cc type_json.cc type_limit.cc uncovered.cc)
target_link_libraries(opkiln_ort PUBLIC opkiln_schemas PRIVATE nlohmann_json::nlohmann_json)
