// A depthwise kernel of five taps or more in a row shares each load among neighbouring pixels.
#include "ops/convolution/depthwise.h"
#include "passes/hinted.h"
#include "passes/pass.h"
#include "simd/wide_depthwise.h"

namespace opkiln {
namespace {

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    auto* work = task->as<DepthwiseWork>();
    if (work == nullptr || convolution_with(plan, *task, Feature::kWideDepthwise) == nullptr) continue;
    work->method = "wide depthwise";
    work->convolve = simd::convolve_wide;
  }
}

}  // namespace

OPKILN_PASS(slide_wide_kernels, "wide depthwise kernels", "Conv:wide-depthwise|MsFusedConv:wide-depthwise",
            choose_all)

}  // namespace opkiln
