// Over an image of a megabyte or more, a convolution and the convolutions and MaxPools after it run as one
// BandChain.
#include "ops/convolution/depthwise.h"
#include "ops/pooling/pooling.h"
#include "passes/band_links.h"
#include "passes/pass.h"
#include "runtime/program.h"

namespace opkiln {
namespace {

// More weights would not stay in the cache from one band to the next.
constexpr int64_t kMostWeights = 32 << 10;

struct BandsWork : Description {
  BandChain* chain;
  Handle<void> result;
};

// Null unless the task is a convolution that can be a link.
const ConvolutionWork* convolution_link(const Task& task) {
  const auto* work = task.as<ConvolutionWork>();
  if (work == nullptr) return nullptr;
  const Convolution& convolution = work->convolution;
  const int64_t weights = convolution.weights.shape.count();
  const bool has_kernel =
      task.as<DepthwiseWork>() != nullptr ? convolution.groups >= simd::lanes() : convolution.groups == 1;
  return convolution.window.rank == 2 && has_kernel && weights > 0 && weights <= kMostWeights ? work
                                                                                              : nullptr;
}

// The task that can be the link after the one that makes a tensor, or null.
Task* next_link(const Plan& plan, const Tensor& between) {
  const Access* read = BandChain::pays_for(between.shape) ? plan.only_read(between) : nullptr;
  if (read == nullptr || read->input != 0) return nullptr;
  if (const ConvolutionWork* work = convolution_link(*read->task))
    return work->convolution.input == with_three_spatial_axes(between.view()) ? read->task : nullptr;
  const bool pools = read->task->as<MaxPoolWork>() != nullptr && read->tensor->view() == between.view();
  return pools ? read->task : nullptr;
}

void add_max_pool(Context& context, BandChain& chain, const MaxPoolWork& work) {
  const Pooling& whole = work.pooling;
  chain.add(context, whole.window.axes[1], 4 * whole.window.axes[2].output * whole.channels,
            [whole = whole, pool = work.pool_lines](Step, const Band& band) {
              Pooling part = whole;
              part.window.axes[1] = band.height;
              pool(part, band.from, band.to, 0, band.height.output);
            });
}

// Returns the task's result.
const Tensor& add_links(Context& context, BandChain& chain, const Task& task) {
  if (const auto* pool = task.as<MaxPoolWork>()) {
    add_max_pool(context, chain, *pool);
    return *pool->result;
  }
  const ConvolutionWork& work = *task.as<ConvolutionWork>();
  const Convolution& convolution = work.convolution;
  if (const auto* depthwise = task.as<DepthwiseWork>()) {
    const View& input = convolution.input;
    if (!input.lies(Layout::kChannelsLast))
      add_padding(context, chain, input, 0, input.shape[3], 0, input.shape[4]);
    add_depthwise(context, chain, convolution, depthwise->pack(context, convolution), work.stage.epilogue,
                  depthwise->convolve);
  } else {
    add_convolution(context, chain, convolution, work.stage.epilogue);
  }
  return *work.stage.result;
}

void chain_from(Plan& plan, Task& first, const View& input) {
  BandChain& chain = plan.memory.make(BandChain(input));
  const Tensor* result = nullptr;
  for (Task* task = &first; task != nullptr;) {
    const Tensor* between = result;
    plan.lower(*task, [&](Context& context) { result = &add_links(context, chain, *task); });
    if (between != nullptr) plan.merge(first, *task, *between);
    task = chain.may_grow(plan.program.environment().threads()) ? next_link(plan, *result) : nullptr;
  }
  const auto lower = [](Context& context, const Description& self) {
    const auto& work = static_cast<const BandsWork&>(self);
    work.chain->record(context, work.result);
  };
  first.description =
      &plan.memory.make(BandsWork{{Description::Kind::kOther, "row bands", lower}, &chain, result->data});
}

// A lone convolution gains too, as it pads only a few rows at a time.
void chain_all(Plan& plan) {
  for (Task* task : plan.stretch()) {
    const ConvolutionWork* work = task != nullptr ? convolution_link(*task) : nullptr;
    if (work == nullptr) continue;
    const View& input = work->convolution.input;
    Shape images = input.shape;
    images.erase(2);
    if (images.count() > 0 && (BandChain::pays_for(images) || BandChain::pays_for(work->stage.result->shape)))
      chain_from(plan, *task, input);
  }
}

}  // namespace

OPKILN_PASS(row_bands, "row bands", "Conv:strips|MsFusedConv:strips", chain_all)

}  // namespace opkiln
