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

// A serialized TensorProto, as in ONNX's test data.
const Tensor& read_tensor_proto(Bytes message, Arena& arena);

}  // namespace opkiln::model
