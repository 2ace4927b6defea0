#include "ops/quantized/byte_convolution.h"

#include "base/extras.h"
#include "ops/convolution/depthwise.h"
#include "ops/shared/lanes.h"
#include "simd/byte_gemm.h"
#include "simd/byte_levels.h"

namespace opkiln {
namespace {

// Packs each group's filters with runs of `run_size` elements, the last of which may be padding.
Source<float> pack_filters(Context& context, const Convolution& convolution, const ByteWeights& weights,
                           const simd::ByteProducts& products, int64_t run_size) {
  const int64_t per_run = convolution.taps_per_run(), channels = convolution.weights.shape[1];
  const int64_t depth = convolution.window.taps() / per_run * run_size,
                columns = convolution.filters() / convolution.groups;
  const int64_t words = products.packed_size(depth, columns);
  const auto pack = [=](Step step, float* packed) {
    const View& bank = convolution.weights;
    const auto offset_of = [&](int64_t k) {
      const int64_t tap = k % run_size / channels;
      return tap < per_run ? convolution.weight_offset(k / run_size * per_run + tap) +
                                 k % run_size % channels * bank.strides[1]
                           : -1;
    };
    const FunctionRef<int64_t(int64_t)> row_offset = offset_of;
    for (int64_t group = 0; group < convolution.groups; ++group) {
      products.pack(
          {step.open(bank.data.as<uint8_t>()) + group * columns * bank.strides[0], weights.is_signed, 0,
           bank.strides[0], step.open(weights.zero_points) + group * columns, &row_offset},
          depth, columns, packed + group * words);
    }
  };
  return context.memory.pack<float>(weights.constancy, convolution.groups * words, pack);
}

// Subtracts the zero point, which is operand 2, and widens. The parameter says whether the bytes are signed.
template <class To>
[[gnu::flatten]] void center_plane(const Plane& shared) {
  const Plane plane = shared;
  const simd::Levels levels = {1, plane.at<int32_t>(2, 0, 0), *static_cast<const bool*>(plane.parameters)};
  const int flip = levels.is_signed ? 128 : 0;
  const auto centered = [flip, zero = levels.zero_point + flip](uint8_t x) {
    return static_cast<To>((x ^ flip) - zero);
  };
  for (int64_t row = 0; row < plane.rows; ++row) {
    To* to = plane.row<To>(0, row);
    const uint8_t* from = plane.row<uint8_t>(1, row);
    if (!plane.is_dense<To>(0) || !plane.is_dense<uint8_t>(1)) {
      for (int64_t i = 0; i < plane.columns; ++i)
        plane.at<To>(0, row, i) = centered(plane.at<uint8_t>(1, row, i));
    } else if constexpr (std::is_same_v<To, float>) {
      simd::widen_bytes(from, plane.columns, levels, to);
    } else {
      vectorized(plane.columns, [=](int64_t i) { to[i] = centered(from[i]); });
    }
  }
}

void center(Context& context, PlaneFunction function, const View& to, const View& from,
            const Tensor& zero_point) {
  const View operands[] = {to, from, view_of(shifted(context, zero_point, 0), sizeof(int32_t), {})};
  context.steps.sweep(Sweep(to.shape, operands, function, &context.memory.keep(zero_point.type == kInt8)));
}

// Turns signed bytes into unsigned ones 128 higher, or back.
[[gnu::flatten]] void flip_plane(const Plane& shared) {
  const Plane plane = shared;
  const bool is_dense = plane.is_dense<uint8_t>(0) && plane.is_dense<uint8_t>(1);
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t i = 0; !is_dense && i < plane.columns; ++i)
      plane.at<uint8_t>(0, row, i) = plane.at<uint8_t>(1, row, i) ^ 128;
    lanes::each<uint8_t>(0, is_dense ? plane.columns : 0,
                         [to = plane.row<uint8_t>(0, row), from = plane.row<uint8_t>(1, row)](auto at) {
                           at.store(to, at.load(from) ^ 128);
                         });
  }
}

// Without zero points in the weights, the rows of A are read from the image.
PlannedProduct patches_in_place(Context& context, const Convolution& convolution, const Tensor& zero_point,
                                const simd::ByteProducts& products) {
  if (products.per_word == 2) {
    const auto upcast = [&](const View& to, const View& from) {
      center(context, center_plane<int16_t>, to, from, zero_point);
    };
    return patches_of(context, convolution, {sizeof(int16_t), upcast});
  }
  const bool flips = (zero_point.type == kInt8) != products.takes_signed;
  const auto stage = [&](const View& to, const View& from) {
    // A copy changes the layout more quickly.
    const bool is_copied = !flips || from.strides[1] != 1;
    if (is_copied) context.steps.copy(to, from);
    const View operands[] = {to, is_copied ? to : from};
    if (flips) context.steps.sweep(Sweep(to.shape, operands, flip_plane));
  };
  const Source<int32_t> zero = shifted(context, zero_point, !flips ? 0 : products.takes_signed ? -128 : 128);
  PlannedProduct product =
      patches_of(context, convolution, {1, stage, flips || convolution.weights.shape[1] % 4 != 0, zero});
  product.a_zero_point = zero;
  return product;
}

// With them, each row needs its sum, and so is copied out. The groups come one after the other.
PlannedProduct copied_patches(Context& context, const Convolution& convolution, const Tensor& zero_point,
                              const simd::ByteProducts& products) {
  const Source<int32_t> zero = shifted(context, zero_point, 0);
  const auto copy = [&](const View& to, const View& from) { context.steps.copy(to, from); };
  const PlannedProduct patches = patches_of(context, convolution, {1, copy, false, zero});
  const int64_t depth = patches.runs * patches.run_length, size = products.row_bytes(depth);
  const int64_t groups = convolution.groups, channels = convolution.weights.shape[1];
  const Handle<char> rows = context.memory.temporary<char>(Shape{groups, patches.rows, size}.count());
  const auto stage = [=, is_signed = zero_point.type == kInt8](Step step, int64_t first, int64_t last) {
    const simd::ByteProducts::Runs runs = {patches.run_length, 1, patches.runs, patches.run_offsets};
    for (int64_t row = first; row < last; ++row) {
      const uint8_t* corner =
          step.open(patches.a.as<const uint8_t>()) +
          (patches.row_offsets != nullptr ? patches.row_offsets[row] : row * patches.row_step);
      for (int64_t group = 0; group < groups; ++group) {
        products.stage(corner + group * channels, runs, is_signed, *step.open(zero),
                       step.open(rows) + (group * patches.rows + row) * size);
      }
    }
  };
  context.steps.run_parallel(patches.rows, groups * (depth / 8 + 32), stage);
  return {.a = rows,
          .rows = patches.rows,
          .row_step = size,
          .run_length = depth,
          .columns = patches.columns,
          .add_row_ends = simd::add_row_ends};
}

}  // namespace

bool has_symmetric_weights(Context& context, int weights_index, int zero_point_index) {
  const int middle = context.inputs.info(weights_index).type == kInt8 ? 0 : 128;
  if (!context.inputs.has(zero_point_index)) return middle == 0;
  const Tensor& outline = context.inputs.info(zero_point_index);
  if (outline.constancy != Constancy::kWeight || !kBytes.contains(outline.type)) return false;
  const Contents zero_points = context.parameters.read(zero_point_index);
  for (int64_t i = 0; i < outline.count(); ++i) {
    if (zero_points.integer(i) != middle) return false;
  }
  return true;
}

void convolve_bytes(Context& context, const Description& self) {
  const auto& work = static_cast<const ByteConvolutionWork&>(self);
  const Convolution& convolution = work.convolution;
  const bool is_symmetric = work.is_symmetric;
  if (convolution.output_shape().count() == 0) return;
  if (!is_symmetric) require_extra<Extra::kAsymmetricWeights>();
  const simd::ByteProducts& products = simd::ByteProducts::best();
  PlannedProduct product =
      (is_symmetric ? patches_in_place : copied_patches)(context, convolution, work.zero_point, products);
  const int64_t channels = convolution.weights.shape[1];
  product.run_length = products.words(product.run_length);
  const int64_t run_size =
      is_symmetric ? product.run_length * products.per_word : convolution.taps_per_run() * channels;
  product.b = pack_filters(context, convolution, work.weights, products, run_size);
  product.epilogue = work.stage.epilogue;
  multiply_groups(
      context, convolution, product,
      products.packed_size(product.runs * product.run_length * products.per_word, product.columns),
      is_symmetric ? channels * 4 / products.per_word : product.rows * product.row_step, products.multiply);
}

Source<float> depthwise_weights(Context& context, const ByteConvolutionWork& work) {
  return depthwise_weights(context, work.convolution,
                           [weights = work.weights](Step step, const char* weight, int64_t channel) {
                             return static_cast<float>(weights.at(step, weight, channel));
                           });
}

void convolve_bytes_depthwise(Context& context, const Description& self) {
  const auto& work = static_cast<const ByteConvolutionWork&>(self);
  const auto upcast = [&](const View& to, const View& from) {
    // A copy changes the layout more quickly.
    View bytes = from;
    if (from.strides[1] != 1) {
      bytes =
          view_of(context.memory.temporary<char>(from.shape.count()), 1, from.shape, Layout::kChannelsLast);
      context.steps.copy(bytes, from);
    }
    center(context, center_plane<float>, to, bytes, work.zero_point);
  };
  convolve_depthwise(context, work.convolution, work.stage.epilogue, upcast, depthwise_weights(context, work),
                     simd::convolve);
}

}  // namespace opkiln
