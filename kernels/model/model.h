// One view of a model, whichever file format it came from.
//
// Names are resolved to value ids, nodes are in execution order, local functions are inlined and Constant
// nodes have become initializers. Everything lives in the reader's arena and every string ends in a NUL,
// except tensor contents, which stay in the file's bytes and are not touched until someone decodes them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/extras.h"
#include "types/element_type.h"

namespace opkiln::model {

using Bytes = std::span<const uint8_t>;

// An index into Model::values. Ids are unique across all the graphs of a model.
using ValueId = uint32_t;
inline constexpr ValueId kAbsent = 0;  // An optional input or output that is left out.

inline constexpr std::string_view kOnnxDomain = "ai.onnx";
inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";

struct Dimension {
  int64_t size = -1;  // Negative when the model does not fix it.
  std::string_view name;
  const char* denotation = nullptr;  // Such as "DATA_BATCH". Few have one.
};

struct Type {
  enum class Kind : uint8_t { kTensor, kSparseTensor, kSequence, kMap, kOptional, kOpaque };

  Kind kind = Kind::kTensor;
  ElementType element = kUndefined;  // Of a tensor, or of a map's keys.
  bool has_newer_element = false;    // One that ElementType lacks, so that `element` is undefined.
  bool has_shape = false;
  std::span<const Dimension> shape;
  const Type* inner = nullptr;  // What a sequence, map or optional holds.
  std::string_view opaque_domain, opaque_name;
};

// A stored tensor. tensor_data.h decodes its contents.
struct Tensor {
  enum class Encoding : uint8_t {
    kRaw,       // `bytes` are little-endian elements, at any alignment.
    kMessage,   // `bytes` are a TensorProto whose typed fields hold the elements.
    kStrings,   // `strings` are the elements.
    kExternal,  // `external` says where the raw bytes are.
    kSparse,    // `values` and `indices` give the elements that are not zero.
  };
  struct External {
    std::string_view location;
    uint64_t offset = 0;
  };

  std::string_view name;
  ElementType type = kUndefined;
  Encoding encoding = Encoding::kRaw;
  std::span<const int64_t> dims;
  Bytes bytes;
  std::span<const std::string_view> strings;
  External external;
  const Tensor* values = nullptr;
  const Tensor* indices = nullptr;
};

struct Graph;

// A single number or string is a list of one.
struct Attribute {
  std::string_view name;
  std::span<const int64_t> ints;
  std::span<const float> floats;
  std::span<const std::string_view> strings;
  const Tensor* tensor = nullptr;
  const Graph* graph = nullptr;
  const Type* type = nullptr;
  size_t graph_count = 0;  // A list of graphs starts at `graph`. Only custom operators have more than one.
  int kind = 0;            // ONNX's AttributeType; 0 in an .ort file, or if the file gives none.
};

struct Node {
  std::string_view name;    // The first output's name, if the node has none.
  std::string_view domain;  // kOnnxDomain for the default one.
  std::string_view op;
  int version = 0;  // In .onnx the opset imported for the domain; in .ort the operator's since-version.
  std::span<const ValueId> inputs, outputs;
  std::span<const Attribute> attributes;
};

struct Graph {
  std::span<const Node> nodes;
  std::span<const ValueId> inputs;       // Without those that have an initializer.
  std::span<const ValueId> overridable;  // Those.
  std::span<const ValueId> outputs;
  std::span<const ValueId> captures;  // Values of enclosing graphs that it, or a graph within it, reads.
};

struct Value {
  std::string_view name;
  const Type* type = nullptr;  // As the file declares it, if it does.
  const Tensor* initializer = nullptr;
};

enum class Format : uint8_t { kOnnx, kOrt };

struct Opset {
  std::string_view domain;
  int version = 0;
};

struct FunctionName {
  std::string_view domain, name;
};

struct Model {
  Format format = Format::kOnnx;
  std::span<const Value> values;
  Graph graph;
  std::span<const Opset> opsets;
  std::span<const FunctionName> functions;  // Those that the model defines; no node calls them any more.
  ExtraSet extras;                          // What reading it took.
  int ort_format_version = 0;
  int nchwc_block_size = 0;  // As its metadata states it; see channel_blocks.h.
  // Only survey_onnx sets these two.
  bool shares_bodies = false;
  int64_t ir_version = 0;
  // What the runtime optimisations saved in an .ort file can produce, each as "domain:op:since_version".
  std::span<const std::string_view> produced_op_ids;
};

}  // namespace opkiln::model
