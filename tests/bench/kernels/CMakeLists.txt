add_executable(microkernels_bench microkernels_bench.cc)
target_compile_options(microkernels_bench PRIVATE -O2 ${OPKILN_CPU_FLAGS})
target_link_libraries(microkernels_bench PRIVATE opkiln_device benchmark::benchmark_main)
