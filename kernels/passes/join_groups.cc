// Narrow groups of a convolution share vectors: those of ResNeXt, a depth multiplier, a depthwise volume, and
// the channels of a colour image.
#include "passes/hinted.h"
#include "passes/merged_rows.h"
#include "passes/pass.h"
#include "simd/narrow_groups.h"

namespace opkiln {
namespace {

simd::GroupSize group_of(const Convolution& convolution) {
  return {convolution.weights.shape[1], convolution.filters() / convolution.groups};
}

// Neighbouring pixels of a few channels lie as more groups would. This is how many are best taken as one.
int64_t pixels_to_merge(const Convolution& convolution) {
  constexpr int64_t kMostChannels = 2048, kTileRows = 8;
  const WindowAxis& width = convolution.window.axes[2];
  const int64_t lanes = simd::lanes(), channels = convolution.channels();
  const int64_t pixels = convolution.batch() * convolution.window.output_pixels();
  const auto tiles = [&](int64_t factor) {
    return ((factor * channels - 1) / lanes + 1) * ((pixels / factor - 1) / kTileRows + 1);
  };
  int64_t best = 1;
  for (int64_t factor = 2;
       width.stride == 1 && channels < lanes && factor * channels <= kMostChannels && factor <= width.output;
       ++factor) {
    // More pixels take more weights, so they must save a tenth.
    if (width.output % factor == 0 && 10 * tiles(factor) < 9 * tiles(best)) best = factor;
  }
  return best;
}

// A row of all filters for each tap and channel, `factor` times over.
Source<float> filter_rows(Context& context, const Convolution& convolution, int64_t factor) {
  const View bank = convolution.weights.permuted({2, 3, 4, 1, 0});
  const int64_t count = bank.shape.count(), filters = convolution.filters();
  const Source<float> once = context.memory.pack<float>(
      Constancy::kWeight, count + simd::lanes(),
      [=](Step step, float* rows) { Sweep::copy(view_of(rows, sizeof(float), bank.shape), bank).run(step); });
  if (factor == 1) return once;
  return context.memory.derive<float>(
      Constancy::kPerPlan, count * factor + simd::lanes(), [=](Step step, float* rows) {
        Sweep::copy(view_of(rows, sizeof(float), {count / filters, factor, filters}),
                    view_of(once, sizeof(float), {count / filters, 1, filters}))
            .run(step);
      });
}

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const ConvolutionWork&>(self);
  Convolution convolution = work.convolution;
  const bool is_empty = convolution.output_shape().count() == 0;
  const int64_t factor = is_empty ? 1 : pixels_to_merge(convolution);
  const Source<float> weights = filter_rows(context, convolution, factor);
  if (is_empty) return;
  const auto copy = [&](const View& to, const View& from) { context.steps.copy(to, from); };
  const View image = padded_image(context, convolution,
                                  {sizeof(float), copy, !convolution.input.lies(Layout::kChannelsLast)});
  convolution.window.axes[2].stride *= factor;
  convolution.window.axes[2].output /= factor;
  PlannedProduct product = patches_in(context, convolution, image);
  product.b = weights;
  product.columns = factor * convolution.filters();
  product.epilogue = factor == 1 ? work.stage.epilogue : merge_rows(context, work.stage.epilogue, factor);
  context.steps.run([product, group = group_of(convolution)](Step step) {
    simd::multiply_narrow_groups(step, open(step, product), group);
  });
}

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    ConvolutionWork* work = convolution_with(plan, *task, Feature::kNarrowGroups);
    if (work == nullptr || !simd::is_narrow(group_of(work->convolution))) continue;
    work->stage.takes_stride = false;
    *task->description = {Description::Kind::kProduct, "joined groups", lower};
  }
}

}  // namespace

OPKILN_PASS(join_groups, "narrow groups", "Conv:narrow-groups|MsFusedConv:narrow-groups", choose_all)

}  // namespace opkiln
