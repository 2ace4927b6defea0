#include "ops/convolution/strip_links.h"

#include <algorithm>

#include "ops/convolution/depthwise.h"
#include "simd/copy.h"
#include "simd/depthwise.h"

namespace opkiln {
namespace {

// A product takes so many lines at most, which fill its blocks of rows at any width.
constexpr int64_t kProductLines = 12;

// A link that gives channels-last lines, with zeros around them.
void add_padding(Context& context, Strips& strips, const View& input, int64_t top, int64_t height,
                 int64_t left, int64_t width) {
  const int64_t channels = input.shape[1], size = Shape{width, channels}.count();
  const auto pad = [=](Step step, const Strip& strip) {
    const int64_t before = left * channels, end = before + input.shape[4] * channels;
    for (int64_t y = 0; y < strip.height.output; ++y) {
      float* line = step.open(strip.to.as<float>()) + y * size;
      const int64_t source = strip.height.origin(y);
      const bool is_inside = source >= 0 && source < strip.height.input;
      std::memset(line, 0, (is_inside ? before : size) * sizeof(float));
      if (!is_inside) continue;
      std::memset(line + end, 0, (size - end) * sizeof(float));
      auto* from = const_cast<char*>(step.open(strip.from.as<const char>())) + source * input.strides[3];
      simd::copy_matrix(4, input.shape[4], channels,
                        {reinterpret_cast<char*>(line + before), 4 * channels, 4},
                        {from, input.strides[4], input.strides[1]});
    }
  };
  strips.add(context, {.input = input.shape[3], .output = height, .pad_before = top}, 4 * size, pad);
}

simd::Epilogue for_strip(const simd::Epilogue& whole, int64_t first_row, Handle<void> result) {
  simd::Epilogue part = whole;
  if (whole.residual != nullptr) part.residual += first_row * whole.row_stride;
  part.result = result;
  return part;
}

}  // namespace

void add_convolution(Context& context, Strips& strips, const Convolution& convolution,
                     const simd::Epilogue& epilogue) {
  Convolution lines = convolution;
  auto& [depth, height, width] = lines.window.axes;
  bool is_copied = !convolution.input.lies(Layout::kChannelsLast);
  for (WindowAxis& axis : lines.window.axes) {
    const int64_t padded =
        std::max((axis.output - 1) * axis.stride + axis.span(), axis.pad_before + axis.input);
    is_copied |= padded != axis.input;
    axis.input = padded;
  }
  if (is_copied)
    add_padding(context, strips, convolution.input, height.pad_before, height.input, width.pad_before,
                width.input);
  height.pad_before = width.pad_before = 0;
  const WindowAxis whole = height;

  height.output = std::min(height.output, kProductLines);
  lines.input = view_of(nullptr, sizeof(float), {1, convolution.channels(), 1, height.input, width.input},
                        Layout::kChannelsLast);
  simd::Product product = patches_in(context, lines, lines.input);
  product.b = packed_filters(context, convolution);
  product.epilogue = epilogue;
  const auto multiply = [product, pixels = width.output, line_step = height.stride * lines.input.strides[3]](
                            Step step, const Strip& strip) {
    simd::Product part = product;
    for (int64_t y = 0; y < strip.height.output; y += kProductLines) {
      part.a = strip.from.as<const char>() + y * line_step;
      part.rows = std::min(strip.height.output - y, +kProductLines) * pixels;
      part.epilogue = for_strip(product.epilogue, (strip.line + y) * pixels,
                                strip.to.as<float>() + y * pixels * part.columns);
      simd::multiply(step, part);
    }
  };
  strips.add(context, whole, 4 * width.output * product.columns, multiply);
}

void add_depthwise(Context& context, Strips& strips, const Convolution& convolution,
                   const simd::Epilogue& epilogue) {
  if (!convolution.input.lies(Layout::kChannelsLast))
    add_padding(context, strips, convolution.input, 0, convolution.input.shape[3], 0,
                convolution.input.shape[4]);
  add_depthwise(context, strips, convolution, depthwise_weights(context, convolution), epilogue);
}

void add_depthwise(Context& context, Strips& strips, const Convolution& convolution, Source<float> weights,
                   const simd::Epilogue& epilogue) {
  const auto& [depth, height, width] = convolution.window.axes;
  const simd::Depthwise job = {nullptr, weights, 1,       convolution.groups, convolution.groups,
                               height,  width,   epilogue};
  const int64_t line_size = width.output * job.channels * stored_size(epilogue.type);
  strips.add(context, height, line_size, [job](Step step, const Strip& strip) {
    simd::Depthwise part = job;
    part.input = strip.from.as<const float>();
    part.height = strip.height;
    part.epilogue = for_strip(job.epilogue, strip.line * job.width.output, strip.to);
    simd::convolve(step, part);
  });
}

}  // namespace opkiln
