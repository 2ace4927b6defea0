add_executable(catalog_bench catalog_bench.cc)
target_link_libraries(catalog_bench PRIVATE opkiln_fleet benchmark::benchmark)
