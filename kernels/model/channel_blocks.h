// The size of a block of channels in ONNX Runtime's NCHWc layout. It is that of a vector on the CPU that
// converted the model, 8 or 16, and no node says which.
#pragma once

#include "base/arena.h"
#include "model/model.h"

namespace opkiln::model {

inline constexpr std::string_view kNchwcDomain = "com.microsoft.nchwc";

// ONNX leaves attributes with two underscores to tools. The second marks a size that is only stated.
inline constexpr char kBlockAttribute[] = "__block", kStatedBlockAttribute[] = "__stated_block";

// Gives each NCHWc node those attributes, if the model's channels show the size or its metadata states it.
// Calls `fail` if the two disagree.
void mark_channel_blocks(const Model& model, Arena& arena);

}  // namespace opkiln::model
