// Reading .onnx and .ort files. All of these call `fail` on a malformed file, and none opens another file.
#pragma once

#include "base/arena.h"
#include "model/model.h"

namespace opkiln::model {

inline constexpr size_t kMaxNodes = 2'000'000;  // In all graphs, after inlining.
inline constexpr int kMaxNesting = 64;          // Of subgraphs and function calls together, and of types.

// How the complaint about a file past a limit starts.
inline constexpr std::string_view kOverLimit = "over the limit";

// Told from the content. Whatever is not an .ort file is taken for .onnx.
Format format_of(Bytes file);

// The model lives in `arena`; `scratch` holds what is needed only while reading.
const Model& read_onnx(Bytes file, Arena& arena, Arena& scratch);
const Model& read_ort(Bytes file, Arena& arena, Arena& scratch);

// As read_onnx, for those who only count what a model holds, in memory that is linear in the file. Once
// inlining has outgrown the file, like calls share one body: each becomes a node of the operator
// kSharedCall, whose only attribute is that body. The body has an input and an output for each of the node's.
const Model& survey_onnx(Bytes file, Arena& arena, Arena& scratch);
inline constexpr std::string_view kSharedCall{"\0call", 5};

// A serialized TensorProto, as in ONNX's test data.
const Tensor& read_tensor_proto(Bytes message, Arena& arena);

}  // namespace opkiln::model
