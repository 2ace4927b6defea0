#pragma once

#include "ops/convolution/hints.h"
#include "runtime/program.h"

namespace opkiln {

// The task's convolution, if its weights are constant and call for this hint; or null. The answer is the same
// in all plans, so the weights need only one form.
inline ConvolutionWork* convolution_with(const Plan& plan, const Task& task, Feature hint) {
  auto* work = task.as<ConvolutionWork>();
  if (work == nullptr) return nullptr;
  const Operation& operation = *task.operation;
  const Tensor& weights = plan.program.environment().slots[operation.inputs[1]].tensor;
  const bool is_hinted = weights.constancy == Constancy::kWeight && weights.layout == Layout::kPlain &&
                         hint_for(model::Attributes(*operation.node), weights.shape) == hint;
  return is_hinted ? work : nullptr;
}

}  // namespace opkiln
