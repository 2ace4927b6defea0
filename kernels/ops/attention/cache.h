// Caches of keys or values, with the axes [batch, head, token, feature], in which each item of the batch has
// its own length.
#pragma once

#include "runtime/context.h"

namespace opkiln {

// Records that `present` gets the tokens of `past`, if that has data, and from each item's start on those of
// `fresh`. With `clears`, zeros follow. A cache that is updated in place is as ONNX Runtime's shared buffer:
// what it held after the fresh tokens stays.
void write_tokens(Context& context, const View& present, const View& past, const View& fresh,
                  Source<int64_t> starts, bool clears);

// How floats stand in a cache of 8 or 4 bits. Two 4-bit levels share a byte, the first in its low half.
struct CacheLevels {
  int bits;
  Source<float> scales;
  bool is_per_channel;  // Then there is a scale for each feature of each head.

  // Both give a temporary. The second converts only so many tokens of each item.
  View quantize(Context& context, const View& floats) const;
  View dequantize(Context& context, const View& bytes, int64_t features, Source<int64_t> counts) const;
};

}  // namespace opkiln
