// The library loads any file, in either format, or says why not.
#include <cstdlib>

#include "include/opkiln.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  opkiln_error error = {};
  opkiln_session* session = opkiln_open_memory(data, size, 1, &error);
  if (session == nullptr && error.message[0] == '\0') std::abort();
  opkiln_close(session);
  return 0;
}
