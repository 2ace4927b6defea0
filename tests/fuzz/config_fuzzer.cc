#include "tests/fuzz/upload.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return opkiln::fuzz_upload(opkiln::MemberFormat::kConfig, {data, size});
}
