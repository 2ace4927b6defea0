add_library(opkiln_usage STATIC analyze.cc chains.cc demands.cc inference.cc node_kind.cc output_rules.cc patterns.cc
            ranks.cc schemas.cc text.cc usage.cc value_type.cc)
target_include_directories(opkiln_usage PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opkiln_usage PUBLIC opkiln_model opkiln_support PRIVATE opkiln_declarations)
