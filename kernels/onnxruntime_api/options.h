#pragma once

#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {

// An environment, session options and threading options alike: of all that they set, only threads matter.
struct Options {
  int threads = 0;  // 0 means one for each CPU.
  bool uses_global_threads = false;
};

struct RunOptions {
  bool terminated = false;  // Any thread may set it.
};

// `session` may be null.
int thread_count(const Options& environment, const Options* session);

}  // namespace opkiln::onnxruntime
