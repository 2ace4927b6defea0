#pragma once

#include <array>
#include <set>
#include <vector>

#include "server/ort/tracked.h"

namespace opkiln::ort {

// The types to which a config limits one tracked operator. Merging is union, in which all types absorb.
struct TypeLimit {
  using Triple = std::array<ElementType, 3>;  // OneHot's inputs, in their order.

  // For each tracked argument; kAllTypes if it is not limited. With triples, the first says only that.
  std::array<TypeSet, kMostTrackedArguments> types;
  std::set<Triple> triples;

  static TypeLimit unlimited() { return {{kAllTypes, kAllTypes, kAllTypes}}; }

  // Unlimited if the row has a type that ONNX Runtime has no name for. `open` stands for what it leaves open.
  static TypeLimit of(const UsageRow& row, const Tracking& tracking, TypeSet open = kAllTypes);

  // Whether that widened it.
  bool merge(const TypeLimit& other);

  // Whether a config would list types for the tracked argument at `position`.
  bool lists(size_t position) const { return !types[position].empty() && types[position] != kAllTypes; }
  bool lists_triples() const { return !triples.empty() && types[0] != kAllTypes; }

  // Copies of `bare`, one for each combination of types.
  std::vector<UsageRow> rows(const UsageRow& bare, const Tracking& tracking) const;
};

}  // namespace opkiln::ort
