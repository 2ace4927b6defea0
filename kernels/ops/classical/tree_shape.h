// How the nodes of a tree ensemble hang together, from either of ONNX's two ways to list them. The verdict
// reads this too, so a malformed tree is refused before any run.
#pragma once

#include "base/arena.h"
#include "model/attributes.h"

namespace opkiln {

struct TreeShape {
  // In the order of TreeEnsemble's nodes_modes.
  enum class Test : uint8_t { kAtMost, kBelow, kAtLeast, kAbove, kEqual, kUnequal, kMember };

  // Nodes are numbered with all the branches before all the leaves.
  struct Branch {
    uint32_t listed_at;  // Its position in the attributes.
    uint32_t feature, if_true, if_false;
    Test test;
    bool missing_is_true;
  };
  struct Vote {
    uint32_t leaf;  // From 0.
    uint32_t target;
  };

  std::span<Branch> branches;
  uint32_t leaves = 0;
  std::span<uint32_t> roots;
  std::span<Vote> votes;  // One for each listed weight. Those for a branch have no leaf in range.
  int64_t targets = 0;
  int64_t features = 0;  // That a row needs.
};

// Calls `fail`, with a phrase as a Verdict wants it, on a cycle, a missing child or an index out of range.
// `modes` are the contents of TreeEnsemble's nodes_modes.
TreeShape tree_shape_of(const model::Attributes& attributes, model::Bytes modes, Arena& arena);

}  // namespace opkiln
