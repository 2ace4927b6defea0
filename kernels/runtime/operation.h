#pragma once

#include "runtime/memory.h"
#include "runtime/registry.h"

namespace opkiln {

class Program;

// A node in a program. The branches of an If are inlined, each behind an operation that skips it. A fused
// operation that may fall back is followed by the original nodes, and skips them unless it does.
struct Operation {
  // Memory that outlasts plans.
  struct Kept {
    KeptName name;
    size_t bytes;
    void* data;
  };

  // Null if there is none.
  void* find_kept(const KeptName& name, size_t bytes) const {
    for (const Kept& each : kept) {
      if (each.bytes == bytes && each.name == name) return each.data;
    }
    return nullptr;
  }

  const model::Node* node;
  const Kernel* kernel;  // Null before a branch.
  std::span<const model::ValueId> inputs, outputs;
  std::span<Program*> subgraphs;  // By attribute.
  void* detail;                   // See OwnNode::detail.
  int skip_count;
  bool is_then_branch;
  bool is_folded;   // Its outputs are weights.
  bool has_packed;  // It has all the forms of its weights that it will ever need.
  List<Kept> kept;
  int64_t nanoseconds;
};

}  // namespace opkiln
