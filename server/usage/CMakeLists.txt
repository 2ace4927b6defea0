# What is known of operators and types, which analysis and the exports share.
add_library(opkiln_schemas STATIC schemas.cc text.cc type_text.cc)
target_include_directories(opkiln_schemas PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opkiln_schemas PUBLIC opkiln_model opkiln_support)

add_library(opkiln_usage STATIC analyze.cc inference.cc model_usage.cc output_rules.cc pin.cc)
target_link_libraries(opkiln_usage PUBLIC opkiln_ort PRIVATE opkiln_declarations)
