add_library(opkiln_model STATIC attributes.cc features.cc)
target_link_libraries(opkiln_model PUBLIC opkiln_base)
