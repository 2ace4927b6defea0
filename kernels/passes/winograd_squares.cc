// Dense 3x3 convolutions take Winograd's method.
#include "simd/winograd_squares.h"

#include "passes/hinted.h"
#include "passes/pass.h"
#include "passes/winograd.h"

namespace opkiln {
namespace {

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const ConvolutionWork&>(self);
  convolve_by_winograd(context, work,
                       simd::method_for_squares(work.convolution.channels(), work.convolution.filters()));
}

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    if (convolution_with(plan, *task, Feature::kDense3X3) != nullptr)
      *task->description = {Description::Kind::kProduct, "Winograd", lower};
  }
}

}  // namespace

OPKILN_PASS(winograd_squares, "Winograd for 3x3 kernels", "Conv:dense-3x3|MsFusedConv:dense-3x3", choose_all)

}  // namespace opkiln
