// What a member of a product needs. Every export and every selection is a pure function of this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/element_type.h"
#include "model/model.h"
#include "types/feature.h"

namespace opkiln {

// Why a row exists. The catalog stores these numbers: add to the end only.
enum class Origin : uint8_t {
  kNode,               // A node as written, after local functions are inlined.
  kExpansion,          // What ONNX Runtime runs in a node's place, even with optimisation off.
  kSavedOptimization,  // Named by a runtime optimisation in an .ort file.
  kConfig,
  kPin,
  kExtendedOptimizer,  // What ONNX Runtime's optimisers can introduce, up to the extended level.
  kLayoutOptimizer,    // What they can introduce only at level "all".
};

// A value's type is text: "float", "seq(int64)", "map(string,float)", "optional(seq(float))".
inline constexpr std::string_view kAbsentType = "";
inline constexpr std::string_view kAnyType = "*";  // Not known, or not limited.

struct UsageRow {
  std::string domain;  // "ai.onnx" for the default one.
  std::string op;
  int version = 0;  // The since-version, or a config's number as it was.
  // An argument past the end is absent in a kNode row, and may have any type in all others.
  std::vector<std::string> inputs, outputs;
  FeatureSet features;  // Empty means all.
  Origin origin = Origin::kNode;
  int64_t nodes = 0;
  std::vector<std::string> node_names;  // The first few.

  bool operator==(const UsageRow&) const = default;
};

enum class MemberFormat : uint8_t { kOnnx, kOrt, kConfig, kPin };

struct Usage {
  MemberFormat format = MemberFormat::kOnnx;
  std::vector<UsageRow> rows;
  std::optional<TypeSet> global_types;  // A config's list, which limits that config's rows alone.
  bool all_operators = false;           // A config that asks for every operator.
  std::vector<std::string> warnings;
};

// Usage with the names under which errors and comments cite it.
struct MemberUsage {
  std::string product;
  std::string name;
  std::string digest;
  Usage usage;
};

}  // namespace opkiln
