// ONNX Runtime's NCHWc layout, which .ort files converted on x86 hold. A tensor of shape [n, c, h, w] then
// has its elements in the order [n, c / block, h, w, block].
#pragma once

#include "base/failure.h"
#include "model/channel_blocks.h"
#include "runtime/context.h"

namespace opkiln {

// For the verdict on each NCHWc node.
inline void require_known_block(Verdict& verdict) {
  const auto block = verdict.attributes.get<int64_t>(model::kBlockAttribute, 0);
  require(block == 8 || block == 16,
          "an unknown block size (convert it with --target_platform arm, or state the metadata "
          "nchwc_block_size)");
  // The first libraries guessed, unless the channels showed blocks of 8.
  if (block == 16 || verdict.attributes.has(model::kStatedBlockAttribute))
    verdict.needs_revision(2, "a block size of its own");
}

inline int64_t channel_block(const Context& context) {
  return context.attributes.required<int64_t>(model::kBlockAttribute);
}

// Input `index`, which must be images in whole blocks.
const Tensor& blocked_input(Context& context, int index, int64_t block);

// Both views have the axes [n, c / block, block, h, w].
View blocked_view(const Tensor& blocked, int64_t block);
View split_channels(View images, int64_t block);

}  // namespace opkiln
