add_subdirectory(kernels)

add_executable(catalog_bench catalog_bench.cc)
target_link_libraries(catalog_bench PRIVATE opkiln_fleet benchmark::benchmark)

add_executable(analysis_bench analysis_bench.cc)
target_link_libraries(analysis_bench PRIVATE opkiln_ort benchmark::benchmark)

add_executable(fill_catalog fill_catalog.cc)
target_link_libraries(fill_catalog PRIVATE opkiln_fleet)
