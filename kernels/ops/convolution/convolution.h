// Convolution as a matrix product over a channels-last input.
//
// Each output pixel is a row of A. No patch is ever copied: within a padded image, a patch is a few runs of
// memory at fixed offsets from its corner, one for each row of the kernel.
#pragma once

#include <algorithm>

#include "base/failure.h"
#include "ops/convolution/window.h"
#include "ops/matrices/output_stage.h"
#include "types/feature.h"

namespace opkiln {

inline constexpr FeatureSet kGroupings = Feature::kUngrouped | Feature::kGrouped;

inline void classify_convolution(Verdict& verdict) {
  verdict.features |=
      verdict.attributes.get<int64_t>("group", 1) > 1 ? Feature::kGrouped : Feature::kUngrouped;
  limit_window(verdict);
}

inline constexpr int kNoBias = INT32_MAX;

// The weights are [filters, channels of a group, kernel...], or [channels, filters of a group, kernel...].
template <int kWeights, int kBias, bool kIsTransposed = false>
void check_filters(Verdict& verdict) {
  const model::Tensor* weights = verdict.input(kWeights).constant;
  if (weights == nullptr) return;
  const std::span<const int64_t> dims = weights->dims;
  require(dims.size() > 2, "weights that have no spatial axes");
  const auto groups = verdict.attributes.get<int64_t>("group", 1);
  require(groups > 0 && dims[0] % groups == 0, "weights that do not divide into its groups");
  const auto kernel = verdict.attributes.list<int64_t>("kernel_shape");
  require(kIsTransposed || kernel.empty() ||
              std::equal(kernel.begin(), kernel.end(), dims.begin() + 2, dims.end()),
          "a kernel_shape that is not that of the weights");
  const Known bias = verdict.input(kBias);
  if (bias.constant == nullptr && (!bias.is_model_input || bias.count < 0)) return;
  const int64_t shares = kIsTransposed ? groups : 1;
  require(bias.count % shares == 0 && bias.count / shares == dims[kIsTransposed ? 1 : 0],
          "a bias that has not one entry for each filter");
}

using Multiply = FunctionRef<void(Step, const simd::Product&)>;

struct Convolution {
  Window window;
  View input;    // [batch, channels, depth, height, width]
  View weights;  // [filters, channels of a group, depth, height, width]
  int64_t groups = 1;
  Constancy weight_constancy = Constancy::kVariable;
  // Tells apart the weights of several convolutions of one node.
  struct Part {
    int32_t phase[kMaxSpatialAxes], group;
  } part = {};

  // A pass may set this, to give a quicker way to compute the product of patches_in(image).
  Multiply (*choose_multiply)(Context&, const Convolution&, const View& image,
                              const PlannedEpilogue&) = nullptr;

  int64_t batch() const { return input.shape[0]; }
  int64_t channels() const { return input.shape[1]; }
  int64_t filters() const { return weights.shape[0]; }
  Shape output_shape() const { return window.output_shape(batch(), filters()); }

  // It follows from the attributes and the weights, and so is the same in all plans.
  bool is_depthwise() const;

  // Neighbouring taps are one run where they are contiguous, which they are not across groups or gaps.
  int64_t taps_per_run() const {
    return groups == 1 && window.axes[2].dilation == 1 ? window.axes[2].kernel : 1;
  }

  // The byte offset of a tap within the weights of one filter and channel.
  int64_t weight_offset(int64_t tap) const;
};

// A view of [a, b, spatial...] with three spatial axes.
View with_three_spatial_axes(const View& given);

// Checks the shapes and reads the attributes of Conv or one of its kin.
Convolution convolution_of(const Context& context, const View& input, const Tensor& weights);

// Fills part of the padded image from the same part of the input.
using Stager = FunctionRef<void(const View& to, const View& from)>;

// How a product wants its input.
struct Staging {
  int element_size;
  Stager stage;
  bool is_needed = false;             // Even for an input that lies right.
  Source<int32_t> padding = nullptr;  // Its low byte pads an image of bytes. The default is zero.
};

// A channels-last image in which the first window starts at the corner, and all windows fit: the input where
// it lies if that can be, and otherwise a staged copy.
View padded_image(Context& context, const Convolution& convolution, const Staging& staging);

// The A side of the product for group 0 in such an image, with `run_length` in elements.
PlannedProduct patches_of(Context& context, const Convolution& convolution, const Staging& staging);
PlannedProduct patches_in(Context& context, const Convolution& convolution, const View& image);

// The B side, of floats, for one group after the other.
Source<float> packed_filters(Context& context, const Convolution& convolution);

// Records the product of each group. `product` is that of group 0, whose B has `packed_words` words. The A of
// the next is `group_step` bytes on.
void multiply_groups(Context& context, const Convolution& convolution, const PlannedProduct& product,
                     int64_t packed_words, int64_t group_step, Multiply multiply);

// What computes the product of floats in such an image.
Multiply multiply_for(Context& context, const Convolution& convolution, const View& image,
                      const PlannedEpilogue& epilogue);

// Record any float convolution. The second takes its packed_filters().
void convolve(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue);
void convolve(Context& context, const Convolution& convolution, Source<float> packed,
              const PlannedEpilogue& epilogue);

struct ConvolutionWork : ProductWork {
  static constexpr Kinds kKinds = Kind::kConvolution | Kind::kDepthwise;

  Convolution convolution;
};

// Makes output 0.
OutputStage output_stage_of(Context& context, const Convolution& convolution, ElementType type);

// As convolve(), for a node whose inputs 0 and 1 are the image and the weights.
void describe_convolution(Context& context, const Convolution& convolution, const OutputStage& stage);

}  // namespace opkiln
