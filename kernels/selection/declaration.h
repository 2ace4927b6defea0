// What a kernel says of itself. The library and the server both read these, so nothing is stated twice.
#pragma once

#include <array>
#include <string_view>

#include "model/attributes.h"
#include "types/feature.h"
#include "types/stored.h"

namespace opkiln {

// The newest ai.onnx opset that the kernels were written against.
inline constexpr int kNewestOpset = 27;

inline constexpr int kMaxTypeArguments = 3;

// An input or output whose element type is under type control.
struct TypeArgument {
  struct Addition {
    int version = 0;
    TypeSet types;
  };

  bool is_output = false;
  int index = -1;    // Negative in the unused entries of a declaration.
  TypeSet defaults;  // What the kernel can do, in any opset.
  TypeSet required;  // What no selection removes.
  std::array<Addition, 3> additions{};

  // Adds types that the operator takes from opset `version` on.
  constexpr TypeArgument since(int version, TypeSet types) const {
    TypeArgument wider = *this;
    int free = 0;
    while (additions[free].version != 0) ++free;
    wider.additions[free] = {version, types - defaults};
    wider.defaults |= types;
    return wider;
  }

  constexpr TypeArgument always(TypeSet types) const {
    TypeArgument pinned = *this;
    pinned.required = types;
    return pinned;
  }

  constexpr TypeSet defaults_at(int version) const {
    TypeSet types = defaults;
    for (const Addition& addition : additions) {
      if (addition.version > version) types = types - addition.types;
    }
    return types;
  }
};

constexpr TypeArgument input(int index, TypeSet types) { return {.index = index, .defaults = types}; }
constexpr TypeArgument output(int index, TypeSet types) {
  return {.is_output = true, .index = index, .defaults = types};
}

// The features that a node needs. It sees attributes only, so the server, which knows no shapes, and the
// library always agree. It may call `fail`.
using Classifier = FeatureSet (*)(const model::Attributes&);

struct Declaration {
  std::string_view id;  // The operator's name; with "Ms" before it for com.microsoft.
  int since = 1;        // The first opset that the kernel serves.
  std::array<TypeArgument, kMaxTypeArguments> arguments{};
  bool combined = false;  // Only the combinations of types in use are enabled, not their cross product.
  FeatureSet features;    // All that `classify` can give.
  Classifier classify = nullptr;
  bool random = false;  // Equal inputs give different outputs, so it is never folded.

  constexpr int argument_count() const {
    int count = 0;
    while (count < kMaxTypeArguments && arguments[count].index >= 0) ++count;
    return count;
  }
};

inline constexpr std::string_view kMicrosoftPrefix = "Ms";

// One type for each type argument; kUndefined for the rest.
using Combination = std::array<ElementType, kMaxTypeArguments>;

// Whether `listed` has the types in `needed`, where kUndefined is any.
constexpr bool serves(const Combination& listed, const Combination& needed) {
  bool matches = true;
  for (int i = 0; i < kMaxTypeArguments; ++i) matches &= needed[i] == kUndefined || needed[i] == listed[i];
  return matches;
}

}  // namespace opkiln
