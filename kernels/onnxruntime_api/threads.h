#pragma once

#include "base/thread_pool.h"
#include "onnxruntime_api/options.h"

namespace opkiln::onnxruntime {

// The threads of all runs of a session, or of all sessions that use an environment's.
struct Threads {
  Arena arena;
  ThreadPool pool;
  int references = 1;
};

// 0 means one for each core. Calls `fail`, and leaves in `threads` what must be released even then.
void start_threads(int count, Threads*& threads);
Threads* retain(Threads* threads);
void release(Threads* threads);  // Accepts null.

}  // namespace opkiln::onnxruntime
