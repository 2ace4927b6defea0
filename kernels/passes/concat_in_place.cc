// A convolution that only a Concat reads stores its result in its place among the channels of that.
#include "ops/matrices/output_stage.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

// The elements from one pixel to the next, if the view is some channels of a dense channels-last image; or 0.
int64_t pixel_stride(const View& view) {
  if (view.shape.rank() < 3) return 0;
  Shape whole = view.shape;
  whole[1] = view.strides.back() / view.element_size;
  const bool is_slice =
      whole[1] >= view.shape[1] &&
      view_of(view.data, view.element_size, whole, Layout::kChannelsLast).strides == view.strides;
  return is_slice ? whole[1] : 0;
}

bool store_in_place(Plan& plan, const Copy& part) {
  const Buffer* source = plan.buffer_of(part.from.data);
  if (source == nullptr || source->is_placed) return false;
  Task& maker = *source->first->task;
  auto* work = maker.as<ProductWork>();
  // A residual would have to lie as the result does.
  if (work == nullptr || !work->stage.takes_stride || work->stage.epilogue.residual != nullptr) return false;
  OutputStage& stage = work->stage;
  const int64_t stride = pixel_stride(part.to);
  if (stride == 0 || stage.epilogue.result != part.from.data || part.from.shape != stage.result->shape ||
      !part.from.lies(Layout::kChannelsLast) || plan.only_read(*stage.result) == nullptr) {
    return false;
  }
  stage.epilogue.result = part.to.data;
  stage.epilogue.row_stride = stride;
  plan.drop_accesses(maker, [=](const Access& access) { return access.buffer == source; });
  plan.add_access(maker, part.to.data, Access::kWrite);
  return true;
}

void concat_all(Plan& plan) {
  for (Task* task : plan.stretch()) {
    auto* copies = task->as<Copies>();
    if (copies == nullptr) continue;
    size_t left = 0;
    for (const Copy& part : copies->parts) {
      if (!store_in_place(plan, part)) copies->parts[left++] = part;
    }
    if (left == copies->parts.size()) continue;
    copies->parts = copies->parts.first(left);
    plan.access_copies(*task);
    if (left == 0) plan.remove(*task);
  }
}

}  // namespace

OPKILN_PASS(concat_in_place, "Concat in place", "speed Conv|MsFusedConv Concat", concat_all)

}  // namespace opkiln
