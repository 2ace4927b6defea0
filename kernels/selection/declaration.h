// What a kernel says of itself. The library and the server both read these, so nothing is stated twice.
#pragma once

#include <array>
#include <string_view>

#include "selection/verdict.h"
#include "types/stored.h"

namespace opkiln {

struct Domain {
  char prefix[6];  // Of its kernels' ids.
  char name[20];
  uint8_t newest_opset;  // That the kernels were written against.

  constexpr size_t prefix_size() const { return std::string_view(prefix).size(); }
};

inline constexpr Domain kDomains[] = {{"Ms", "com.microsoft", 1},
                                      {"Ml", "ai.onnx.ml", 5},
                                      {"Nchwc", "com.microsoft.nchwc", 1},
                                      {"", "ai.onnx", 29}};

constexpr const Domain& domain_of(std::string_view kernel_id) {
  const Domain* domain = kDomains;
  while (!kernel_id.starts_with(domain->prefix)) ++domain;
  return *domain;
}

// Which types run on the same code, so that a library which holds one of them serves all.
enum class Sharing : uint8_t { kNone, kStoredAlike, kOfOneSize, kAll };

inline constexpr int kMaxTypeArguments = 3;

// Strings count as a width of their own.
constexpr int stored_width(ElementType type) {
  type = stored_as(type);
  return (kBytes | kBool).contains(type)              ? 1
         : (kInt16 | kUint16).contains(type)          ? 2
         : (kFloat | kInt32 | kUint32).contains(type) ? 4
         : type == kString                            ? 0
                                                      : 8;
}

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
  Sharing sharing = Sharing::kStoredAlike;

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

  constexpr TypeArgument shared(Sharing how) const {
    TypeArgument changed = *this;
    changed.sharing = how;
    return changed;
  }

  // All that the code for `held` can do.
  constexpr TypeSet served_by(TypeSet held) const {
    TypeSet served = held;
    for (ElementType have : held) {
      for (ElementType other : defaults) {
        const bool alike = sharing != Sharing::kNone && stored_as(other) == stored_as(have);
        const bool as_wide = sharing == Sharing::kOfOneSize && stored_width(other) == stored_width(have);
        if (alike || as_wide || sharing == Sharing::kAll) served |= other;
      }
    }
    return served;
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

// For a kernel that has no code for any one type.
constexpr TypeArgument any_input(int index, TypeSet types) {
  return input(index, types).shared(Sharing::kAll);
}

// docs/adding-a-kernel.md explains each field.

struct Declaration {
  std::string_view id;  // The operator's name; with its domain's prefix.
  int since = 1;        // The first opset that the kernel serves.
  std::string_view signature = "X -> Y";
  std::array<const char*, 3> attributes{};  // In parts, so that kernels can share some.
  std::array<TypeArgument, kMaxTypeArguments> arguments{};
  bool combined = false;  // Only the combinations of types in use are enabled, not their cross product.
  FeatureSet features;    // All that `classify` can give.
  Verdict::Classifier classify = nullptr;
  // Those that the kernel will require for a node. Only the server asks.
  ExtraSet (*extras)(const Verdict&) = nullptr;
  // The passes that would pay for it. Likewise.
  FeatureSet (*hints)(const Verdict&) = nullptr;
  // Refuses constants whose shapes contradict each other. Likewise: a library finds that as it plans.
  Verdict::Classifier check_constants = nullptr;
  bool random = false;  // Equal inputs give different outputs, so it is never folded.

  // Writes the text that a Verdict takes, unless `text` is null, and returns its length.
  constexpr int write_text(char* text) const {
    int length = 0;
    const auto add = [&](std::string_view part) {
      for (const char letter : part) text != nullptr ? text[length++] = letter : length++;
    };
    add(signature);
    add(";");
    for (size_t i = 0; i < attributes.size() && attributes[i] != nullptr; ++i) {
      if (i > 0) add(" ");
      add(attributes[i]);
    }
    return length;
  }

  constexpr int argument_count() const {
    int count = 0;
    while (count < kMaxTypeArguments && arguments[count].index >= 0) ++count;
    return count;
  }
};

// One type for each type argument; kUndefined for the rest.
using Combination = std::array<ElementType, kMaxTypeArguments>;

// Whether `listed` has the code for the types in `needed`, where kUndefined is any.
constexpr bool serves(const Combination& listed, const Combination& needed) {
  bool matches = true;
  for (int i = 0; i < kMaxTypeArguments; ++i)
    matches &= needed[i] == kUndefined || stored_as(needed[i]) == stored_as(listed[i]);
  return matches;
}

}  // namespace opkiln
