# Every build compiles these, so that they keep up with the code. Only tests/fuzz/run's build can link them.
find_package(Protobuf REQUIRED)

add_library(fuzz_mutator OBJECT protobuf_mutator.cc)
target_link_libraries(fuzz_mutator PUBLIC protobuf::libprotobuf)

add_library(fuzz_upload STATIC upload.cc)
target_link_libraries(fuzz_upload PUBLIC opkiln_ort opkiln_selection)

add_library(fuzz_library OBJECT little_memory.cc)
target_link_libraries(fuzz_library PUBLIC opkiln_shared opkiln_base)

function(add_fuzzer name)
  add_library(${name}_entry OBJECT ${name}.cc)
  target_link_libraries(${name}_entry PUBLIC ${ARGN})
  if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${name}_entry ${ARGN} -fsanitize=fuzzer)
  endif()
endfunction()

add_fuzzer(onnx_fuzzer fuzz_upload fuzz_mutator)
add_fuzzer(ort_fuzzer fuzz_upload)
add_fuzzer(config_fuzzer fuzz_upload)
add_fuzzer(load_fuzzer fuzz_library fuzz_mutator)
add_fuzzer(run_fuzzer fuzz_library fuzz_mutator)
