// Attention reads its queries, keys and values where they lay before they were transposed, scaled, or
// repeated for a group of heads. Exporters spell those in many ways, but all end as copies and products with
// a number.
#include <cmath>

#include "ops/attention/attend.h"
#include "ops/elementwise/elementwise_work.h"
#include "passes/pass.h"
#include "runtime/operation.h"

namespace opkiln {
namespace {

constexpr int kQuery = 0, kKey = 1, kValue = 2;
constexpr int kHeads = 1, kTokens = 2, kFeatures = 3;

// Of a copy to a dense tensor: as much as both sides step through evenly.
struct Run {
  int64_t size, to_step, from_step;
};

// The run in which a step of `stride` bytes through the target lies. Its size is 0 if there is none.
Run run_with(const Copy& copy, int64_t stride) {
  const View& to = copy.to;
  Run run = {1, to.element_size, 0};
  for (int pass = 0; pass < to.shape.rank(); ++pass) {
    for (int axis = 0; axis < to.shape.rank(); ++axis) {
      if (to.shape[axis] == 1 || to.strides[axis] != run.size * run.to_step) continue;
      const int64_t from_step = copy.from.broadcast_stride(to.shape, axis);
      if (run.size > 1 && from_step == run.size * run.from_step) {
        run.size *= to.shape[axis];
      } else if (to.strides[axis] <= stride) {
        run = {to.shape[axis], to.strides[axis], from_step};
      }
    }
  }
  return stride >= run.to_step && stride % run.to_step == 0 ? run : Run{};
}

// Makes a view of a copy's target one of its source, if that can show the same.
bool look_through(View& view, const Copy& copy, int role) {
  View source = view;
  source.data = copy.from.data;
  for (int axis = 0; axis <= kFeatures; ++axis) {
    int64_t &size = source.shape[axis], &stride = source.strides[axis];
    if (size == 1 || stride == 0) continue;
    Run run = run_with(copy, stride);
    const bool is_group = run.from_step == 0 && run.to_step == stride && run.size > 0 && size % run.size == 0;
    if (is_group && axis == kHeads && role != kQuery) {
      size /= run.size;
      if (size == 1) continue;
      run = run_with(copy, stride *= run.size);
    }
    if (run.size == 0 || run.size * run.to_step < size * stride) return false;
    stride = stride / run.to_step * run.from_step;
  }
  const bool is_dense = source.strides[kFeatures] == 4 || (role == kKey && source.strides[kTokens] == 4);
  if (is_dense) view = source;
  return is_dense;
}

// What a task copies, and multiplies by `factor` on the way. It has no data if the task does anything else.
Copy copy_by(Plan& plan, Task& task, float& factor) {
  if (const auto* copies = task.as<Copies>()) return copies->parts.size() == 1 ? copies->parts[0] : Copy{};
  const auto* work = task.as<ElementwiseWork>();
  const auto effect_of = task.operation->kernel->effect;
  if (work == nullptr || work->operands.size() != 3 || effect_of == nullptr) return {};
  const int fed = work->operands[1].shape.count() == 1 ? 1 : 0;
  factor = 0;
  plan.record(task, [&](Context& context) {
    const Effect effect = effect_of(context, fed);
    if (effect.kind == Effect::Kind::kAffine && effect.terms == nullptr && effect.factors->count() == 1 &&
        effect.factors->constancy != Constancy::kVariable)
      factor = static_cast<float>(context.parameters.number(1 - fed));
  });
  const bool is_moderate = std::fabs(factor) > 0x1p-10F && std::fabs(factor) < 0x1p10F;
  return is_moderate ? Copy{work->operands[0], work->operands[1 + fed]} : Copy{};
}

void follow(Plan& plan, Task& task, View& view, int role, float& scale) {
  while (plan.only_read({.data = view.data}) != nullptr) {
    const Buffer* buffer = plan.buffer_of(view.data);
    Task& maker = *buffer->first->task;
    float factor = 1;
    const Copy copy = copy_by(plan, maker, factor);
    const bool may_scale = role != kValue && std::isnormal(scale * factor);
    if (copy.to.data != view.data || copy.to.element_size != view.element_size ||
        (factor != 1 && !may_scale) || !look_through(view, copy, role))
      return;
    scale *= factor;
    plan.remove(maker);
    plan.drop_accesses(task, [=](const Access& access) { return access.buffer == buffer; });
    plan.add_access(task, view.data, Access::kRead, nullptr, role);
  }
}

void redirect_all(Plan& plan) {
  for (Task* task : plan.stretch()) {
    auto* work = task->as<AttentionWork>();
    if (work == nullptr) continue;
    Attention& attention = work->attention;
    follow(plan, *task, attention.query, kQuery, attention.scale);
    follow(plan, *task, attention.key, kKey, attention.scale);
    follow(plan, *task, attention.value, kValue, attention.scale);
  }
}

}  // namespace

OPKILN_PASS(read_heads_in_place, "attention in blocks", "attention", redirect_all)

}  // namespace opkiln
