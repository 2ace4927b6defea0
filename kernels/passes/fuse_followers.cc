// A convolution or a product takes over the elementwise nodes after it: their effects become part of its
// output stage, and the tensors between them never exist.
#include <algorithm>

#include "ops/matrices/output_stage.h"
#include "passes/pass.h"
#include "runtime/program.h"

namespace opkiln {
namespace {

using Part = OutputStage::Part;

bool fits(const OutputStage& stage, const Tensor* tensor) {
  return tensor == nullptr || stage.is_per_column(*tensor);
}

bool add_affine(Context& context, OutputStage& stage, const Effect& effect, Layout layout) {
  if (fits(stage, effect.factors) && fits(stage, effect.terms)) {
    stage.transform(context, effect.factors, effect.terms);
    return true;
  }
  const Tensor* terms = effect.terms;
  const bool is_residual = effect.factors == nullptr && stored_as(terms->type) == kFloat &&
                           terms->shape == stage.result->shape && terms->lies(layout);
  if (is_residual) stage.add_residual(*terms);
  return is_residual;
}

// The scale comes before all else, so it applies to the bounds too.
void add_quantization(Context& context, OutputStage& stage, const Effect& effect) {
  const auto level = [&](float bound) { return std::clamp(bound * effect.slope, -256.0F, 256.0F); };
  stage.multiply(context, effect.slope);
  stage.clamp(level(stage.epilogue.low), level(stage.epilogue.high));
  stage.epilogue.zero_point = effect.zero_point;
}

// Returns false, and changes nothing, if the effect cannot follow what the stage has.
bool add_effect(Context& context, OutputStage& stage, const Effect& effect, Layout layout) {
  using enum Effect::Kind;
  if (stage.epilogue.type != kFloat) return stage.epilogue.type == kInt32 && effect.kind == kToFloat;
  if (effect.kind == kAffine && stage.last_part == Part::kAffine)
    return add_affine(context, stage, effect, layout);
  if (effect.kind == kLeak && stage.last_part < Part::kLeak && fits(stage, effect.factors)) {
    stage.leak(context, effect.factors, effect.slope);
  } else if (effect.kind == kClamp && stage.last_part < Part::kClamp) {
    stage.clamp(effect.low, effect.high);
  } else if (effect.kind == kCurve && stage.last_part < Part::kCurve && stage.takes_curve) {
    stage.apply(effect.curve);
  } else if (effect.kind == kQuantize && stage.takes_bytes && stage.epilogue.residual == nullptr) {
    add_quantization(context, stage, effect);
  } else {
    return false;
  }
  return true;
}

// `layout` is the one in which the task stores.
bool fuse_next(Plan& plan, Task& task, OutputStage& stage, Layout layout) {
  const Tensor& between = *stage.result;
  const Access* read = plan.only_read(between);
  if (read == nullptr || read->task->description != nullptr) return false;
  Task& follower = *read->task;
  const Operation& operation = *follower.operation;
  if (operation.kernel->effect == nullptr || operation.outputs.size() != 1) return false;
  const Tensor& result = plan.program.environment().slots[operation.outputs[0]].tensor;
  for (const Tensor* tensor : {read->tensor, &result}) {
    if (tensor->kind != Tensor::Kind::kTensor || tensor->shape != between.shape || !tensor->lies(layout))
      return false;
  }

  Effect effect;
  bool is_added = false;
  plan.record(follower, [&](Context& context) { effect = operation.kernel->effect(context, read->input); });
  plan.record(task, [&](Context& context) { is_added = add_effect(context, stage, effect, layout); });
  if (!is_added) return false;
  follower.steps = nullptr;
  plan.merge(task, follower, between);
  stage.store_in(result);
  return true;
}

// From the back, so that of two products which meet in a sum the later takes it, and need not wait.
void fuse_all(Plan& plan) {
  for (size_t i = plan.stretch().size(); i-- > 0;) {
    Task* task = plan.stretch()[i];
    auto* work = task != nullptr ? task->as<ProductWork>() : nullptr;
    if (work == nullptr) continue;
    const Layout layout = work->stage.result->layout;
    while (fuse_next(plan, *task, work->stage, layout)) {
    }
  }
}

}  // namespace

OPKILN_PASS(fuse_followers, "fused activations and sums",
            "Conv|ConvInteger|ConvTranspose|Gemm|MatMul|MatMulInteger|MsDynamicQuantizeMatMul|MsFusedConv|"
            "MsFusedGemm|MsFusedMatMul|MsMatMulIntegerToFloat|MsMatMulNBits|MsQGemm|MsTransposeMatMul",
            fuse_all)

}  // namespace opkiln
