#include "ops/convolution/convolution.h"

#include <algorithm>

#include "base/failure.h"

namespace opkiln {
namespace {

// Fills all of `image`, which is dense, but the box that `inside` views.
void clear_padding(Context& context, const View& image, const View& inside, Source<int32_t> padding) {
  context.steps.run([=](Step step) {
    const int byte = padding != nullptr ? *step.open(padding) : 0;
    char* const first = step.open(image.data);
    char* cleared = first;
    const int64_t rows = inside.shape[4] == 0 ? 0 : inside.shape[3];
    for (int64_t n = 0; n < inside.shape[0]; ++n) {
      for (int64_t z = 0; z < inside.shape[2]; ++z) {
        for (int64_t y = 0; y < rows; ++y) {
          char* row =
              step.open(inside.data) + n * inside.strides[0] + z * inside.strides[2] + y * inside.strides[3];
          std::memset(cleared, byte, row - cleared);
          cleared = row + inside.shape[4] * inside.strides[4];
        }
      }
    }
    std::memset(cleared, byte, first + image.shape[0] * image.strides[0] - cleared);
  });
}

struct Stride {
  int64_t count, step;
};

// The byte offsets of all `total` positions in a box, in row-major order.
const int64_t* offsets_in(Context& context, const Stride* axes, int rank, int64_t total) {
  auto* offsets = context.memory.table<int64_t>(total);
  for (int64_t done = 1; rank-- > 0; done *= axes[rank].count) {
    for (int64_t i = done; i < done * axes[rank].count && i < total; ++i)
      offsets[i] = offsets[i - done] + axes[rank].step;
  }
  return offsets;
}

}  // namespace

bool Convolution::is_depthwise() const {
  const WindowAxis& depth = window.axes[0];
  return groups > 1 && groups == channels() && groups == filters() && depth.kernel * depth.stride == 1 &&
         depth.pad_before + depth.pad_after == 0;
}

int64_t Convolution::weight_offset(int64_t tap) const {
  int64_t offset = 0;
  for (int axis = 4; axis >= 2; tap /= weights.shape[axis--])
    offset += tap % weights.shape[axis] * weights.strides[axis];
  return offset;
}

View with_three_spatial_axes(const View& given) {
  View view = given;
  while (view.shape.rank() < 2 + kMaxSpatialAxes) {
    view.shape.insert(2, 1);
    view.strides.insert(2, 0);
  }
  return view;
}

Convolution convolution_of(const Context& context, const View& input, const Tensor& weights) {
  require(weights.rank() > 2, "the weights have no spatial axes");
  const Shape kernel = weights.shape.slice(2, weights.rank());
  require(!context.attributes.has("kernel_shape") ||
              Shape(context.attributes.list<int64_t>("kernel_shape")) == kernel,
          "kernel_shape does not match the weights");
  Convolution convolution = {sliding_window(context.attributes, input.shape, kernel),
                             with_three_spatial_axes(input), with_three_spatial_axes(weights.view()),
                             context.attributes.get<int64_t>("group", 1), weights.constancy};
  const int64_t groups = convolution.groups;
  if (groups < 1 || convolution.channels() % groups != 0 ||
      convolution.channels() / groups != weights.shape[1] || convolution.filters() % groups != 0) {
    fail("weights %s do not fit input %s", weights.shape.text().chars, input.shape.text().chars);
  }
  return convolution;
}

View padded_image(Context& context, const Convolution& convolution, const Staging& staging) {
  const int element_size = staging.element_size;
  Shape shape = convolution.input.shape;
  View part = convolution.input;
  bool padded = false;
  for (int i = 0; i < kMaxSpatialAxes; ++i) {
    const WindowAxis& axis = convolution.window.axes[i];
    shape[2 + i] = (axis.output - 1) * axis.stride + axis.span();
    const int64_t first = std::max<int64_t>(axis.origin(0), 0);
    const int64_t count = std::max<int64_t>(std::min(axis.origin(0) + shape[2 + i], axis.input) - first, 0);
    part.narrow(2 + i, first, count);
    padded |= count != shape[2 + i];
  }
  const bool runs_are_dense = (part.shape[1] == 1 || part.strides[1] == element_size) &&
                              (part.shape[4] == 1 || convolution.taps_per_run() == 1 ||
                               part.strides[4] == part.shape[1] * element_size);
  if (!padded && !staging.is_needed && runs_are_dense && part.element_size == element_size) return part;

  // A run of integers reads on to the end of its last word.
  const View image = view_of(context.memory.temporary(shape.count() + 3, element_size), element_size, shape,
                             Layout::kChannelsLast);
  View inside = image;
  for (int i = 0; i < kMaxSpatialAxes; ++i) {
    inside.narrow(2 + i, std::max<int64_t>(convolution.window.axes[i].pad_before, 0), part.shape[2 + i]);
  }
  if (padded) clear_padding(context, image, inside, staging.padding);
  staging.stage(inside, part);
  return image;
}

PlannedProduct patches_of(Context& context, const Convolution& convolution, const Staging& staging) {
  return patches_in(context, convolution, padded_image(context, convolution, staging));
}

PlannedProduct patches_in(Context& context, const Convolution& convolution, const View& image) {
  Stride pixels[1 + kMaxSpatialAxes], runs[kMaxSpatialAxes];
  pixels[0] = {convolution.batch(), image.strides[0]};
  for (int i = 0; i < kMaxSpatialAxes; ++i) {
    const WindowAxis& axis = convolution.window.axes[i];
    pixels[1 + i] = {axis.output, axis.stride * image.strides[2 + i]};
    runs[i] = {axis.kernel, axis.dilation * image.strides[2 + i]};
  }
  const int64_t taps = convolution.taps_per_run();
  runs[2].count /= taps;

  PlannedProduct product = {.a = image.data,
                            .rows = 1,
                            .row_step = pixels[kMaxSpatialAxes].step,
                            .run_length = taps * convolution.weights.shape[1],
                            .runs = runs[0].count * runs[1].count * runs[2].count,
                            .columns = convolution.filters() / convolution.groups};
  bool are_evenly_spaced = true;
  for (int axis = kMaxSpatialAxes; axis >= 0; product.rows *= pixels[axis--].count)
    are_evenly_spaced &= pixels[axis].count == 1 || pixels[axis].step == product.rows * product.row_step;
  product.run_offsets = offsets_in(context, runs, kMaxSpatialAxes, product.runs);
  if (!are_evenly_spaced)
    product.row_offsets = offsets_in(context, pixels, 1 + kMaxSpatialAxes, product.rows);
  return product;
}

void multiply_groups(Context& context, const Convolution& convolution, const PlannedProduct& product,
                     int64_t packed_words, int64_t group_step, Multiply multiply) {
  context.steps.run([=, groups = convolution.groups](Step step) {
    simd::Product part = open(step, product);
    multiply(step, part);
    for (int64_t group = 1; group < groups; ++group) {
      part.a = static_cast<const char*>(part.a) + group_step;
      part.b += packed_words;
      part.epilogue = part.epilogue.from(0, part.columns);
      multiply(step, part);
    }
  });
}

Multiply multiply_for(Context& context, const Convolution& convolution, const View& image,
                      const PlannedEpilogue& epilogue) {
  static constexpr auto kPlainly = [](Step step, const simd::Product& product) {
    simd::multiply(step, product);
  };
  const auto choose = convolution.choose_multiply;
  return choose != nullptr ? choose(context, convolution, image, epilogue) : kPlainly;
}

Source<float> packed_filters(Context& context, const Convolution& convolution) {
  const int64_t depth = convolution.window.taps() * convolution.weights.shape[1];
  const int64_t columns = convolution.filters() / convolution.groups;
  const int64_t words = simd::packed_size(depth, columns);
  return context.memory.pack<float>(
      convolution.weight_constancy, convolution.groups * words,
      [=](Step step, float* packed) {
        const View& weights = convolution.weights;
        const int64_t channels = weights.shape[1];
        for (int64_t group = 0; group < convolution.groups; ++group) {
          for (int64_t tap = 0; tap < convolution.window.taps(); ++tap) {
            const char* corner = step.open(weights.data) + group * columns * weights.strides[0] +
                                 convolution.weight_offset(tap);
            simd::pack(reinterpret_cast<const float*>(corner), weights.strides[1] / 4, weights.strides[0] / 4,
                       tap * channels, channels, depth, columns, packed + group * words);
          }
        }
      },
      convolution.part);
}

void convolve(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue) {
  convolve(context, convolution, packed_filters(context, convolution), epilogue);
}

void convolve(Context& context, const Convolution& convolution, Source<float> packed,
              const PlannedEpilogue& epilogue) {
  if (convolution.output_shape().count() == 0) return;
  const auto copy = [&](const View& to, const View& from) { context.steps.copy(to, from); };
  const View image = padded_image(context, convolution, {sizeof(float), copy});
  PlannedProduct product = patches_in(context, convolution, image);
  product.b = packed;
  product.epilogue = epilogue;
  multiply_groups(context, convolution, product,
                  simd::packed_size(product.runs * product.run_length, product.columns),
                  4 * convolution.weights.shape[1], multiply_for(context, convolution, image, epilogue));
}

OutputStage output_stage_of(Context& context, const Convolution& convolution, ElementType type) {
  OutputStage stage(context.outputs.make(0, type, convolution.output_shape(), Layout::kChannelsLast),
                    convolution.filters());
  stage.takes_curve = stage.takes_stride = true;
  return stage;
}

void describe_convolution(Context& context, const Convolution& convolution, const OutputStage& stage) {
  const auto lower = [](Context& later, const Description& self) {
    const auto& work = static_cast<const ConvolutionWork&>(self);
    convolve(later, work.convolution, work.stage.epilogue);
  };
  context.steps.describe(
      ConvolutionWork{{{Description::Kind::kConvolution, "convolution", lower}, stage}, convolution});
}

}  // namespace opkiln
