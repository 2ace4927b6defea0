#pragma once

#include "model/model.h"
#include "runtime/tensor.h"

namespace opkiln {

struct Access;
struct Task;

// The memory of a variable value, or of a node's temporary. Its owner is a Plan.
struct Buffer : Location {
  enum class Home : uint8_t {
    kWorkspace,  // It shares that with all that are not needed at the same time.
    kInput,      // Whoever runs the program gives its address.
    kResults,    // The model's caller gets it, and may feed it back. Each run takes an address for it.
    kCache,      // As a result, but it lies where its input does, if it can.
  };

  size_t bytes;
  Home home;
  bool is_placed, is_live;
  int needed_until;       // The position of the last node that reads a value in it.
  model::ValueId border;  // Of an input, its number. Of a result, the graph's output.

  // For the passes: its accesses in the stretch, and whose place it takes.
  Access *first, *last;
  Buffer* donor;

  size_t offset, extent;  // In the workspace.
};

// That a task's steps touch a buffer.
struct Access {
  enum Use : uint8_t {
    kRead,
    kWrite,
    kWriteInPlace,  // It reads each element of `input` before it writes the one in the same place.
  };
  static constexpr int kAnyInput = -1, kNoInput = -2;

  Buffer* buffer;
  const Tensor* tensor;  // Null for a temporary, and in copies.
  Use use;
  int input = kNoInput;  // Of the task's own node.

  Task* task;
  Access *next_in_task, *next_to_buffer;
};

}  // namespace opkiln
