// Dense convolutions with 5 to 7 taps in one line take Winograd's method.
#include "simd/winograd_lines.h"

#include "passes/hinted.h"
#include "passes/pass.h"
#include "passes/winograd.h"

namespace opkiln {
namespace {

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const ConvolutionWork&>(self);
  convolve_by_winograd(
      context, work,
      simd::method_for_lines(work.convolution.window.axes[1].kernel, work.convolution.window.axes[2].kernel));
}

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    if (convolution_with(plan, *task, Feature::kDenseLine) != nullptr)
      *task->description = {Description::Kind::kProduct, "Winograd", lower};
  }
}

}  // namespace

OPKILN_PASS(winograd_lines, "Winograd for kernels of one line", "Conv:dense-line|MsFusedConv:dense-line",
            choose_all)

}  // namespace opkiln
