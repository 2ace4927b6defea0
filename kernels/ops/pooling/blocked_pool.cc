// Pools and upsampling in the NCHWc layout, where each block of channels is a channels-last image.
#include <algorithm>

#include "base/vectorize.h"
#include "ops/convolution/blocked.h"
#include "ops/kernel.h"
#include "ops/pooling/pooling.h"

namespace opkiln {
namespace {

constexpr TypeArgument kReal = input(0, kFloat);

constexpr Declaration kNchwcMaxPool{.id = "NchwcMaxPool",
                                    .attributes = {kWindowAttributes, "ceil_mode:flag storage_order:flag"},
                                    .arguments = {kReal},
                                    .classify = require_known_block};
constexpr Declaration kNchwcAveragePool{
    .id = "NchwcAveragePool",
    .attributes = {kWindowAttributes, "ceil_mode:flag count_include_pad:flag"},
    .arguments = {kReal},
    .classify = require_known_block};
constexpr Declaration kNchwcGlobalMaxPool{
    .id = "NchwcGlobalMaxPool", .arguments = {kReal}, .classify = require_known_block};
constexpr Declaration kNchwcGlobalAveragePool{
    .id = "NchwcGlobalAveragePool", .arguments = {kReal}, .classify = require_known_block};
constexpr Declaration kNchwcUpsample{.id = "NchwcUpsample",
                                     .attributes = {"coordinate_transformation_mode:asymmetric|align_corners|"
                                                    "half_pixel mode:nearest|linear scales!:ints"},
                                     .arguments = {kReal},
                                     .classify = require_known_block};

template <bool kAverages>
void pool(Context& context) {
  const int64_t block = channel_block(context);
  const Tensor& x = blocked_input(context, 0, block);
  const Pooling pooling(context, {x.shape[0] * x.shape[1] / block, block, x.shape[2], x.shape[3]});
  const Handle<float> y =
      context.outputs.make(0, kFloat, pooling.window.output_shape(x.shape[0], x.shape[1])).as<float>();
  if constexpr (kAverages) {
    average_pool<float>(context, pooling, x.as<float>(), y);
  } else {
    pooling.record<float>(context, x.as<float>(), y, lanes::kLowest<float>, lanes::kGreater,
                          Pooling::kAsItIs);
  }
}

template <bool kAverages>
void global_pool(Context& context) {
  const int64_t block = channel_block(context);
  const Tensor& x = blocked_input(context, 0, block);
  const Tensor& y = context.outputs.make(0, kFloat, {x.shape[0], x.shape[1], 1, 1});
  context.steps.run([=, images = x.as<float>(), output = y.as<float>(), count = y.count(),
                     pixels = x.shape.count(2, 4)](Step step) OPKILN_FLATTEN {
    for (int64_t first = 0; first < count; first += block) {
      const float* image = step.open(images) + first * pixels;
      lanes::each<float>(0, block, [&](auto at) {
        auto all = at.splat(kAverages ? 0 : lanes::kLowest<float>);
        for (const float* pixel = image; pixel != image + pixels * block; pixel += block)
          all = kAverages ? all + at.load(pixel) : lanes::kGreater(all, at.load(pixel));
        at.store(step.open(output) + first, kAverages ? all / static_cast<float>(pixels) : all);
      });
    }
  });
}

// Where an output position lies between two of the input.
struct Between {
  int64_t low, high;
  float share;
};

const Between* positions_of(Context& context, int64_t size, int64_t scale) {
  enum { kAsymmetric, kCorners, kHalfPixel };
  const int mapping = context.attributes.choice("coordinate_transformation_mode");
  const bool is_linear = context.attributes.choice("mode") == 1;
  auto* positions = context.memory.table<Between>(size * scale);
  for (int64_t i = 0; i < size * scale; ++i) {
    const auto x = static_cast<float>(i), factor = static_cast<float>(scale),
               last = static_cast<float>(size - 1);
    const float at = mapping == kCorners     ? x * last / std::max(factor * (last + 1) - 1, 1.0F)
                     : mapping == kHalfPixel ? std::max((x + 0.5F) / factor - 0.5F, 0.0F)
                                             : x / factor;
    const int64_t low = is_linear ? std::min(static_cast<int64_t>(at), size - 1) : i / scale;
    positions[i] = {low, is_linear ? std::min(low + 1, size - 1) : low, at - static_cast<float>(low)};
  }
  return positions;
}

void upsample(Context& context) {
  const int64_t block = channel_block(context);
  const Tensor& x = blocked_input(context, 0, block);
  const Shape scales = context.attributes.list<int64_t>("scales");
  require(scales.rank() == 4 && scales[0] == 1 && scales[1] == 1 && scales[2] > 0 && scales[3] > 0,
          "only height and width can grow");
  const int64_t height = Shape{x.shape[2], scales[2]}.count(), width = Shape{x.shape[3], scales[3]}.count();
  const Handle<float> y =
      context.outputs.make(0, kFloat, {x.shape[0], x.shape[1], height, width}).as<float>();
  if (x.count() == 0) return;
  const Between *rows = positions_of(context, x.shape[2], scales[2]),
                *columns = positions_of(context, x.shape[3], scales[3]);
  context.steps.run_parallel(
      x.shape[0] * x.shape[1] / block * height, 8 * width * block,
      [=](Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
        const auto blend = [](const Between& between, const auto& at) {
          return between.low == between.high
                     ? at(between.low)
                     : at(between.low) + (at(between.high) - at(between.low)) * between.share;
        };
        float* to = step.open(y) + first * width * block;
        for (int64_t line = first; line < last; ++line) {
          const float* image = step.open(x.as<float>()) + line / height * x.shape[2] * x.shape[3] * block;
          const Between between_rows = rows[line % height];
          for (const Between column : std::span(columns, width)) {
            lanes::each<float>(0, block, [&](auto at) {
              at.store(to, blend(between_rows, [&](int64_t row) {
                         return blend(column, [&](int64_t pixel) {
                           return at.load(image + (row * x.shape[3] + pixel) * block);
                         });
                       }));
            });
            to += block;
          }
        }
      });
}

}  // namespace

OPKILN_KERNEL(NchwcMaxPool, pool<false>);
OPKILN_KERNEL(NchwcAveragePool, pool<true>);
OPKILN_KERNEL(NchwcGlobalMaxPool, global_pool<false>);
OPKILN_KERNEL(NchwcGlobalAveragePool, global_pool<true>);
OPKILN_KERNEL(NchwcUpsample, upsample);

}  // namespace opkiln
