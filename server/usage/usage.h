// What a member of a product says. Every export and every selection is a pure function of this.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/extras.h"
#include "server/usage/pattern.h"
#include "server/usage/value_type.h"
#include "types/feature.h"

namespace opkiln {

// Why a row exists. The catalog stores these numbers: add to the end only. Those that are derived are made
// for each export, and never stored.
enum class Origin : uint8_t {
  kNode,               // A node as written, after local functions are inlined.
  kExpansion,          // Derived: what ONNX Runtime runs in a node's place, even with optimisation off.
  kSavedOptimization,  // Named by a runtime optimisation in an .ort file, or derived from that file.
  kConfig,
  kPin,
  kExtendedOptimizer,  // Derived: what ONNX Runtime's optimisers can introduce, up to the extended level.
  kLayoutOptimizer,    // Derived: what they can introduce only at level "all".
  kPattern,            // Nodes that have a row of their own also stand in a pattern.
};

struct UsageRow {
  std::string domain;  // "ai.onnx" for the default one.
  std::string op;
  int version = 0;  // The since-version, or a config's number as it was.
  // An argument past the end is absent in a row of nodes, and may have any type in all others.
  std::vector<ValueType> inputs, outputs;
  FeatureSet features;  // Empty means all.
  Origin origin = Origin::kNode;
  int64_t nodes = 0;
  std::vector<std::string> node_names;  // The first few.
  int opset = 0;  // The model's opset of ai.onnx, which decides the versions of whatever replaces the row.
  Pattern pattern = Pattern::kNone;
  std::vector<std::string>
      attributes;  // Only with Pattern::kUnusual: each as "NAME:KIND", by ONNX's numbers.

  bool operator==(const UsageRow&) const = default;
};

// What a model asks of our library beyond kernels, types and features, by the kernels' own verdict.
struct Demand {
  // From the mildest on. The catalog stores these numbers.
  enum class Kind : uint8_t {
    kDoubt,     // It would be refused, but the file neither shows nor excludes it.
    kRevision,  // Libraries serve it from `revision` on.
    kRefusal,
  };

  Kind kind = Kind::kRefusal;
  std::string domain, op;  // Empty where it concerns no node.
  int version = 0;
  std::string what;  // It can follow "no kernel for Conv with", or without a node "no support for".
  int revision = 0;
  std::vector<std::string> node_names;
};

// An input or an output of a whole model.
struct Port {
  enum class Role : uint8_t { kInput, kOptionalInput, kOutput };  // An optional input has an initializer.

  Role role = Role::kInput;
  std::string name;
  ValueType type;
  std::optional<std::vector<int64_t>> shape;  // As declared, with -1 for an open size.

  bool operator==(const Port&) const = default;
};

// A file in which a model keeps weights.
struct ExternalFile {
  std::string location;     // As the model writes it, which may lead anywhere.
  uint64_t least_size = 0;  // Where its last tensor ends.

  bool operator==(const ExternalFile&) const = default;
};

enum class MemberFormat : uint8_t { kOnnx, kOrt, kConfig, kPin };

struct Usage {
  MemberFormat format = MemberFormat::kOnnx;
  std::vector<UsageRow> rows;
  std::optional<TypeSet> global_types;  // A config's list, which limits that config's rows alone.
  bool all_operators = false;           // A config that asks for every operator.
  std::vector<std::string> warnings;
  // Of an .onnx file: its IR version, and what it imports of ONNX's own domains, used or not.
  int ir_version = 0;
  std::map<std::string, int, std::less<>> opsets;
  std::vector<Demand> demands;
  ExtraSet extras;  // Those that a library must have for it.
  std::vector<Port> interface;
  std::vector<ExternalFile> external_files;
  int64_t largest_tensor = 0;  // In elements, among its weights and inputs.

  // Of the whole file, if this is the usage of its outline.
  std::string whole_digest;
  uint64_t whole_size = 0;
};

// Usage with the names under which errors and comments cite it.
struct MemberUsage {
  std::string product;
  std::string name;
  std::string digest;
  Usage usage;
};

// Of one member. The largest real models have a few hundred rows, with a few thousand arguments in all.
inline constexpr size_t kMostRows = 20'000, kMostArguments = 200'000, kMostUsageBytes = 4 << 20;
inline constexpr size_t kNamesPerRow = 3;
inline constexpr std::string_view kMlDomain = "ai.onnx.ml";

// The type of one of a row's arguments, even of one past the end.
const ValueType& argument_type(const UsageRow& row, bool output, size_t index);

std::vector<std::string> texts(std::span<const ValueType> types);

// "Conv", or "com.microsoft:FusedConv".
std::string qualified_name(std::string_view domain, std::string_view op);

// For messages: "node 'conv1' (Conv-11 on float, float)".
std::string describe_node(const UsageRow& row);

}  // namespace opkiln
