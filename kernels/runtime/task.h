#pragma once

#include "runtime/buffer.h"
#include "runtime/description.h"

namespace opkiln {

struct Guard;
struct Operation;

// A step as it is kept.
struct Instruction {
  void (*function)(const void* state, Step step);
  const void* state;
  Instruction* next;
};

// What one node does in each run, along with the nodes that have been fused into it. Buffers are placed
// between tasks, never within one.
struct Task {
  // Null unless it is described as that kind of work.
  template <class Work>
  Work* as() const {
    const bool fits = description != nullptr && Work::kKinds.contains(description->kind);
    return fits ? static_cast<Work*>(description) : nullptr;
  }

  void append(Instruction& step) {
    (last_step != nullptr ? last_step->next : steps) = &step;
    last_step = &step;
  }

  Operation* operation;
  Description* description;  // Of what follows the steps. Null if they are all.
  Instruction *steps, *last_step;
  Access* accesses;
  const Guard* guard;  // Then it is nothing else.
  Task* fused;         // The next of the tasks that it has taken in.
  size_t index;        // In the plan.

  // A bit for each input that is a large weight on loan, and for those of them that are yet to be opened.
  uint32_t borrowed, unopened;
  bool has_packed;
};

}  // namespace opkiln
