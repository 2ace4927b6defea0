// Convolutions and copies read some channels of a channels-last image where they lie, rather than from the
// copy that a Split or a Slice makes of them.
#include "ops/convolution/convolution.h"
#include "passes/pass.h"

namespace opkiln {
namespace {

// The copy that alone fills a buffer, if it takes dense channels to dense channels.
const Copy* slice_in(const Plan& plan, Source<void> data) {
  const Buffer* buffer = plan.buffer_of(data);
  if (buffer == nullptr || buffer->is_placed) return nullptr;
  const Copies* copies = buffer->first->task->as<Copies>();
  if (copies == nullptr || copies->parts.size() != 1) return nullptr;
  const auto& [to, from] = copies->parts[0];
  if (to.shape.rank() < 3 || to.shape[1] == 1 || !to.lies(Layout::kChannelsLast) ||
      from.strides[1] != from.element_size)
    return nullptr;
  // A node whose steps go on to change its copy does so next.
  const Access* next = buffer->first->next_to_buffer;
  return next->task->operation != buffer->first->task->operation || next->task->description != nullptr
             ? copies->parts.data()
             : nullptr;
}

void redirect_convolution(Plan& plan, Task& task, View& input) {
  const Copy* slice = slice_in(plan, input.data);
  if (slice == nullptr || input != with_three_spatial_axes(slice->to)) return;
  input = with_three_spatial_axes(slice->from);
  plan.drop_accesses(task, [](const Access& access) { return access.input == 0; });
  plan.add_access(task, input.data, Access::kRead, nullptr, 0);
}

void redirect_copies(Plan& plan, Task& task, std::span<Copy> parts) {
  bool has_changed = false;
  for (Copy& part : parts) {
    const Copy* slice = slice_in(plan, part.from.data);
    if (slice == nullptr || part.from != slice->to) continue;
    part.from = slice->from;
    has_changed = true;
  }
  if (has_changed) plan.access_copies(task);
}

void redirect_all(Plan& plan) {
  for (Task* task : plan.stretch()) {
    if (auto* work = task->as<ConvolutionWork>()) redirect_convolution(plan, *task, work->convolution.input);
    if (const auto* copies = task->as<Copies>()) redirect_copies(plan, *task, copies->parts);
  }
}

}  // namespace

OPKILN_PASS(read_slices_in_place, "slices in place", "speed Conv|MsFusedConv Split|Slice", redirect_all)

}  // namespace opkiln
