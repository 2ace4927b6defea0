#include "passes/band_links.h"

#include <algorithm>

#include "simd/copy.h"

namespace opkiln {
namespace {

// A product takes so many rows of the image at most, which fill its blocks at any width.
constexpr int64_t kProductRows = 12;

simd::Epilogue for_band(simd::Epilogue whole, int64_t first_pixel, void* result) {
  if (whole.residual != nullptr) whole.residual += first_pixel * whole.row_stride;
  whole.result = result;
  return whole;
}

}  // namespace

void add_padding(Context& context, BandChain& chain, const View& input, int64_t top, int64_t height,
                 int64_t left, int64_t width) {
  const int64_t channels = input.shape[1], size = Shape{width, channels}.count();
  const auto pad = [=](Step, const Band& band) {
    const int64_t before = left * channels, end = before + input.shape[4] * channels;
    for (int64_t y = 0; y < band.height.output; ++y) {
      float* row = reinterpret_cast<float*>(band.to) + y * size;
      const int64_t source = band.height.origin(y);
      const bool is_inside = source >= 0 && source < band.height.input;
      std::memset(row, 0, (is_inside ? before : size) * sizeof(float));
      if (!is_inside) continue;
      std::memset(row + end, 0, (size - end) * sizeof(float));
      simd::copy_matrix(
          4, input.shape[4], channels, {reinterpret_cast<char*>(row + before), 4 * channels, 4},
          {const_cast<char*>(band.from) + source * input.strides[3], input.strides[4], input.strides[1]});
    }
  };
  chain.add(context, {.input = input.shape[3], .output = height, .pad_before = top}, 4 * size, pad);
}

void add_convolution(Context& context, BandChain& chain, const Convolution& convolution,
                     const PlannedEpilogue& epilogue) {
  Convolution rows = convolution;
  auto& [depth, height, width] = rows.window.axes;
  bool is_copied = !convolution.input.lies(Layout::kChannelsLast);
  for (WindowAxis& axis : rows.window.axes) {
    const int64_t padded =
        std::max((axis.output - 1) * axis.stride + axis.span(), axis.pad_before + axis.input);
    is_copied |= padded != axis.input;
    axis.input = padded;
  }
  if (is_copied)
    add_padding(context, chain, convolution.input, height.pad_before, height.input, width.pad_before,
                width.input);
  height.pad_before = width.pad_before = 0;
  const WindowAxis whole = height;

  height.output = std::min(height.output, kProductRows);
  rows.input = view_of(nullptr, sizeof(float), {1, convolution.channels(), 1, height.input, width.input},
                       Layout::kChannelsLast);
  PlannedProduct product = patches_in(context, rows, rows.input);
  product.b = packed_filters(context, convolution);
  product.epilogue = epilogue;
  const auto make = [product, multiply = multiply_for(context, rows, rows.input, product.epilogue),
                     pixels = width.output,
                     row_step = height.stride * rows.input.strides[3]](Step step, const Band& band) {
    const simd::Product all = open(step, product);
    simd::Product part = all;
    for (int64_t y = 0; y < band.height.output; y += kProductRows) {
      part.a = band.from + y * row_step;
      part.rows = std::min(band.height.output - y, +kProductRows) * pixels;
      part.epilogue =
          for_band(all.epilogue, (band.row + y) * pixels, band.to + 4 * y * pixels * part.columns);
      multiply(step, part);
    }
  };
  chain.add(context, whole, 4 * width.output * product.columns, make);
}

void add_depthwise(Context& context, BandChain& chain, const Convolution& convolution, Source<float> weights,
                   const PlannedEpilogue& epilogue, void (*convolve)(Step, const simd::Depthwise&)) {
  const int64_t channels = convolution.groups;
  const WindowAxis width = convolution.window.axes[2];
  chain.add(context, convolution.window.axes[1], width.output * channels * stored_size(epilogue.type),
            [=](Step step, const Band& band) {
              convolve(step, {reinterpret_cast<const float*>(band.from), step.open(weights), 1, channels,
                              channels, band.height, width,
                              for_band(open(step, epilogue), band.row * width.output, band.to)});
            });
}

}  // namespace opkiln
