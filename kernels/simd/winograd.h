// Dense 3x3 convolutions of stride 1 by Winograd's minimal filtering (Lavin and Gray, 2016).
//
// The image is cut into tiles. Each tile and each filter is transformed, so that every position of a tile is
// one matrix product over the channels. A tile of 4x4 outputs then takes 36 multiplications in place of 144,
// and one of 2x2 takes 16 in place of 36.
#pragma once

#include "simd/epilogue.h"
#include "simd/window_axis.h"

namespace opkiln::simd {

struct Winograd {
  // The larger tile makes the weights 4 times as large, which only pays while they stay in a cache. The
  // choice goes by the weights alone, as they are transformed only once.
  int tile() const { return channels * filters < 256 * 256 ? 4 : 2; }
  int positions() const { return (tile() + 2) * (tile() + 2); }

  int64_t packed_size() const;
  // From dense weights [filter, channel, 3, 3], at any alignment.
  void pack(const void* filter_bank, float* packed) const;

  int64_t workspace_size(int threads) const;
  void run(Step step, float* workspace) const;

  int64_t batch, channels, filters;  // Both at least lanes().
  WindowAxis height, width;
  Source<float> input;  // Channels-last.
  Source<float> weights;
  Epilogue epilogue;  // Its rows are pixels. The residual must not be the result.
};

}  // namespace opkiln::simd
