// How many axes each value has, as far as a file tells. The kernels' limits depend on that.
#pragma once

#include <vector>

#include "selection/verdict.h"

namespace opkiln {

// What is known of a value's size. A negative number is not.
struct Extent {
  int64_t rank = -1;
  int64_t count = -1;    // Of its elements. The length of a list that is a shape gives a rank.
  int64_t product = -1;  // Of its elements, where it is such a list.
};

struct NodeExtents;

// Gives the extent of one of a node's outputs.
struct RankRule {
  Extent (*apply)(const NodeExtents& node, size_t output) = nullptr;  // Null if nothing is known.
  bool adds_any_axes = false;  // Its operands' ranks do not bound that of its result.

  static RankRule of(std::string_view op);
};

class Ranks {
 public:
  explicit Ranks(const model::Model& model);

  // Nodes come in order, a subgraph's before the node that holds it. It may call `fail`.
  void infer(const model::Node& node, RankRule rule, Arena& scratch);

  const Extent& operator[](model::ValueId id) const { return extents_[id]; }

 private:
  const model::Model& model_;
  std::vector<Extent> extents_;
};

}  // namespace opkiln
