add_library(opkiln_base STATIC arena.cc extras.cc failure.cc pages.cc
  ../os/posix.cc ../types/element_type.cc ../types/feature.cc ../types/minifloat.cc ../types/raw.cc)
target_compile_options(opkiln_base PRIVATE -fopenmp-simd)
target_include_directories(opkiln_base PUBLIC ..)
