// ONNX Runtime's NCHWc layout, which .ort files converted on x86 hold. A tensor of shape [n, c, h, w] then
// has its elements in the order [n, c / block, h, w, block].
#pragma once

#include "runtime/context.h"

namespace opkiln {

// No file states the size of a block: it is that of a vector on the CPU that converted it. Unless the model's
// channels rule out 16, it is taken to be this CPU's, as in ONNX Runtime.
int64_t channel_block(const Context& context);

// Input `index`, which must be images in whole blocks.
const Tensor& blocked_input(Context& context, int index, int64_t block);

// Both views have the axes [n, c / block, block, h, w].
View blocked_view(const Tensor& blocked, int64_t block);
View split_channels(View images, int64_t block);

}  // namespace opkiln
