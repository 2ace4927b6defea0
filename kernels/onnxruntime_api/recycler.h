#pragma once

#include "onnxruntime_api/memory.h"

namespace opkiln::onnxruntime {

// The memory of a session's large outputs. What a caller releases serves the next run, as fresh pages take
// ten times as long to fault in as to fill. It lasts until it is closed and all has come back. Any thread may
// call it.
class Recycler : public Allocator {
 public:
  Recycler();

  void* take(size_t bytes);  // Null if there is no memory.
  void give_back(void* data);
  void drop_spares();
  void close();

  size_t most_spares = 0;

 private:
  struct Block;

  void unlock_and_release();

  os::Mutex mutex_;
  Block* spares_ = nullptr;
  size_t spare_count_ = 0;
  size_t references_ = 1;
};

}  // namespace opkiln::onnxruntime
