find_package(nlohmann_json REQUIRED)

add_library(opkiln_ort STATIC
  architecture.cc config_reader.cc derivation.cc export.cc global_types.cc hidden_needs.cc loading.cc members.cc
  names.cc needed.cc node_form.cc pin.cc plan.cc runtime.cc tracked.cc type_json.cc type_limit.cc uncovered.cc
  upgrade.cc)
target_link_libraries(opkiln_ort PUBLIC opkiln_usage PRIVATE nlohmann_json::nlohmann_json)
