// Dense convolutions of stride 1 by Winograd's minimal filtering (Lavin and Gray, 2016).
//
// The image is cut into tiles. Each tile and each filter is transformed, so that every position of a tile is
// one matrix product over the channels. Those are fewer than the products of its outputs and the taps.
//
// Pixels outside an output's window cancel only up to rounding, so a tile with an outlier is computed
// directly; see winograd_outliers.h.
#pragma once

#include "simd/epilogue.h"
#include "simd/window_axis.h"

namespace opkiln::simd {

struct Winograd {
  // A tile's first output. The others follow at the distance of the dilation.
  struct Corner {
    int64_t image, row, column;
  };

  // The transforms. Those of a tile write or read a row of channels for each position, `stride` floats apart.
  struct Method {
    int tile_height, tile_width, positions;
    // From dense weights [filter, channel, taps], at any alignment.
    void (*pack)(const Winograd& job, const char* filter_bank, float* packed);
    // Returns false if the tile may have an outlier.
    bool (*transform_input)(const Winograd& job, Corner corner, const float* zeros, float* to,
                            int64_t stride);
    void (*transform_output)(const Winograd& job, Corner corner, const float* from, int64_t stride);
    // The inverse of `pack`: a tap is the sum of all positions, each times this.
    float (*share_of)(int position, int tap);
  };

  int64_t packed_size() const;
  int64_t workspace_size(int threads) const;
  void run(Step step, float* workspace) const;

  // Where a pixel's channels start in the input. It is negative in the padding.
  int64_t offset_of(int64_t image, int64_t row, int64_t column) const {
    const bool is_inside = row >= 0 && row < height.input && column >= 0 && column < width.input;
    return is_inside ? ((image * height.input + row) * width.input + column) * channels : -1;
  }

  Method method;
  int64_t batch, channels, filters;  // Both at least lanes().
  WindowAxis height, width;
  const float* input;  // Channels-last.
  const float* weights;
  Epilogue epilogue;  // Its rows are pixels. The residual must not be the result.
};

}  // namespace opkiln::simd
