// A convolution reads a long signal where it lies, and pads only its ends.
#include "ops/convolution/margins.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const ConvolutionWork&>(self);
  convolve_with_margins(context, work.convolution, work.stage.epilogue);
}

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    auto* work = task->as<ConvolutionWork>();
    if (work == nullptr || work->kind != Description::Kind::kConvolution || !has_margins(work->convolution))
      continue;
    work->method = "convolution with margins";
    work->lower = lower;
  }
}

}  // namespace

OPKILN_PASS(skip_padding, "long signals", "speed Conv|MsFusedConv", choose_all)

}  // namespace opkiln
