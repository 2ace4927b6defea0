// A convolution with few filters leaves most lanes of a vector idle. Neighbouring pixels of its channels-last
// result lie as the filters of one pixel would, so it equals a convolution with several times the filters and
// the stride, whose kernel is a little wider, and filled up with zeros.
#include <atomic>
#include <cmath>

#include "ops/shared/float_rows.h"
#include "passes/hinted.h"
#include "passes/merged_rows.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

constexpr int64_t kMostVectors = 4;

// In multiply-adds of vectors: finishing a vector of sums costs about so many, and a dot product this too.
constexpr int64_t kFinishCost = 8, kDotCost = 24;

// How many pixels to make one, by the cost of a line.
int32_t best_factor(const Convolution& convolution) {
  const WindowAxis& width = convolution.window.axes[2];
  const int64_t lanes = simd::lanes(), filters = convolution.filters();
  const int64_t runs = convolution.window.taps() / width.kernel;
  int32_t best = 1;
  int64_t least = INT64_MAX;
  for (int32_t factor = 1; factor * filters <= kMostVectors * lanes; ++factor) {
    // A lone line may end in a few pixels that are not merged.
    const bool is_lone = convolution.batch() * convolution.window.output_pixels() == width.output;
    if (factor > width.output || (!is_lone && width.output % factor != 0)) continue;
    const int64_t run = (width.kernel + (factor - 1) * width.stride) * convolution.channels();
    const int64_t columns = factor * filters, vectors = (columns + lanes - 1) / lanes;
    // A tile of one vector waits for its loads, and a dot product still more.
    const int64_t quarters = simd::takes_dots(runs * run, columns)
                                 ? 4 * columns * (3 * runs * (run / lanes + 1) + kDotCost)
                                 : (runs * run + kFinishCost) * (vectors == 1 ? 5 : 4 * vectors);
    if (const int64_t cost = quarters * (width.output / factor + width.output % factor); cost < least) {
      least = cost;
      best = factor;
    }
  }
  return best;
}

// The weights are made for each plan, as the factor follows the width.
Convolution merged(Context& context, const Convolution& narrow, int64_t factor) {
  Convolution wide = narrow;
  WindowAxis& width = wide.window.axes[2];
  Shape shape = narrow.weights.shape;
  shape[0] *= factor;
  shape[4] += (factor - 1) * width.stride;
  const auto shift_copies = [=, bank = narrow.weights, stride = width.stride](Step step, float* weights) {
    const View all = view_of(weights, sizeof(float), shape);
    for (int64_t i = 0; i < factor; ++i) {
      Sweep::copy(all.slice(0, i * bank.shape[0], bank.shape[0]).slice(4, i * stride, bank.shape[4]), bank)
          .run(step);
    }
  };
  wide.weights = view_of(context.memory.pack<float>(Constancy::kPerPlan, shape.count(), shift_copies),
                         sizeof(float), shape);
  wide.weight_constancy = Constancy::kPerPlan;
  width.kernel = shape[4];
  width.stride *= factor;
  width.output /= factor;
  return wide;
}

// Stands in for a curve, and so sees each part of the result while that is in the cache.
struct NanWatch {
  static void look(const void* self, const void* from, void* to, int64_t count) {
    const auto& watch = *static_cast<const NanWatch*>(self);
    if (std::isnan(sum_of_row(static_cast<const float*>(from), count)))
      watch.has_seen.store(true, std::memory_order_relaxed);
    if (watch.curve.map != nullptr) watch.curve.map(watch.curve.parameters, from, to, count);
  }

  simd::Curve curve;
  mutable std::atomic<bool> has_seen = false;
};

// The zeros make NaN of an infinity or a NaN that lies outside a pixel's own window. Then all is done again.
void multiply_merged(Step step, simd::Product wide, int64_t factor, simd::Product plain) {
  const NanWatch watch = {plain.epilogue.curve};
  wide.a = plain.a;
  wide.rows = plain.rows / factor;
  wide.epilogue.residual = plain.epilogue.residual;
  wide.epilogue.result = plain.epilogue.result;
  wide.epilogue.curve = {NanWatch::look, &watch};
  simd::multiply(step, wide);

  const int64_t done = watch.has_seen ? 0 : wide.rows * factor;
  plain.a = static_cast<const char*>(plain.a) + done * plain.row_step;
  plain.rows -= done;
  plain.epilogue = plain.epilogue.from(done, 0);
  simd::multiply(step, plain);
}

Multiply choose_multiply(Context& context, const Convolution& given, const View& image,
                         const PlannedEpilogue& epilogue) {
  Convolution narrow = given;
  narrow.choose_multiply = nullptr;
  const int64_t factor = best_factor(narrow);
  if (factor == 1) return multiply_for(context, narrow, image, epilogue);
  const Convolution wide = merged(context, narrow, factor);
  PlannedProduct product = patches_in(context, wide, image);
  product.b = packed_filters(context, wide);
  product.epilogue = merge_rows(context, epilogue, factor);
  return context.memory.keep([=](Step step, const simd::Product& plain) {
    multiply_merged(step, open(step, product), factor, plain);
  });
}

void merge_all(Plan& plan) {
  for (Task* task : plan.stretch()) {
    ConvolutionWork* work = convolution_with(plan, *task, Feature::kFewFilters);
    if (work == nullptr) continue;
    const WindowAxis& width = work->convolution.window.axes[2];
    if (width.dilation != 1 || width.stride >= width.kernel) continue;
    plan.record(*task,
                [](Context& context) { context.inputs.tensor(1); });  // The weights stay, for later plans.
    work->convolution.choose_multiply = choose_multiply;
    work->stage.takes_stride = false;
    work->method = "convolution of merged pixels";
  }
}

}  // namespace

OPKILN_PASS(merge_pixels, "few filters", "Conv:few-filters|MsFusedConv:few-filters", merge_all)

}  // namespace opkiln
