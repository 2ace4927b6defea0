add_library(opkiln_base STATIC arena.cc failure.cc pages.cc ../os/posix.cc ../types/element_type.cc ../types/feature.cc)
target_include_directories(opkiln_base PUBLIC ..)
