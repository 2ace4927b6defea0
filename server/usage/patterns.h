// Finding the patterns of pattern.h. Time and memory are linear in the graph, and no weight is read.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "server/usage/node_kind.h"
#include "server/usage/usage.h"

namespace opkiln {

struct PlacedNode {
  const model::Node* node;
  const NodeKind* kind;
  size_t row;  // The row that counts it.
};

// A pattern, and the quantised type that it is about, if any.
struct Match {
  Pattern pattern;
  std::optional<ElementType> quantized;

  auto operator<=>(const Match&) const = default;
};

// `nodes` are those of all the model's graphs, each after all that feed it.
void find_patterns(const model::Model& model, std::span<const PlacedNode> nodes,
                   std::span<const UsageRow> rows, FunctionRef<void(const PlacedNode&, Match)> found);

// Where it is not known which node feeds which: a row for each pattern that these could stand in.
std::vector<UsageRow> possible_patterns(std::span<const UsageRow> rows);

// The row that says of a row's nodes that they match.
UsageRow pattern_row(UsageRow nodes, Match match);

}  // namespace opkiln
