#include "onnxruntime_api/threads.h"

#include <algorithm>

namespace opkiln::onnxruntime {

void start_threads(int count, Threads*& threads) {
  constexpr int kMaxThreads = 256;
  os::stay_loaded();
  threads = create<Threads>();
  threads->pool.start(std::clamp(count > 0 ? count : os::core_count(), 1, kMaxThreads), threads->arena);
}

Threads* retain(Threads* threads) {
  __atomic_add_fetch(&threads->references, 1, __ATOMIC_RELAXED);
  return threads;
}

void release(Threads* threads) {
  if (threads != nullptr && __atomic_sub_fetch(&threads->references, 1, __ATOMIC_ACQ_REL) == 0)
    destroy(threads);
}

}  // namespace opkiln::onnxruntime
