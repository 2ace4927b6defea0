#include "ops/control/iteration.h"

#include <algorithm>
#include <utility>

#include "base/failure.h"
#include "ops/movement/views.h"
#include "runtime/dry_run.h"

namespace opkiln {
namespace {

using Kind = Tensor::Kind;

// As many spare places as items, so that moving a growing sequence costs a constant for each item.
Tensor copy_with_spares(Step step, const Tensor& sequence, Arena& arena) {
  Tensor copy = {.kind = Kind::kSequence, .type = sequence.type, .shape = sequence.shape};
  copy.spare = static_cast<int32_t>(std::min<int64_t>(sequence.shape[0] + 4, INT32_MAX));
  copy.data = arena.array<Tensor>(sequence.shape[0] + copy.spare).data();
  for (int64_t i = 0; i < sequence.shape[0]; ++i)
    copy.items()[i] = deep_copy(step, sequence.items()[i], arena);
  return copy;
}

bool has_fixed_shape(const model::Type* type) {
  return type != nullptr && type->has_shape &&
         std::all_of(type->shape.begin(), type->shape.end(),
                     [](model::Dimension axis) { return axis.size >= 0; });
}

Tensor allocate_stack(const Tensor& row, int64_t& axis, int64_t length, Arena& arena) {
  axis = resolve_index(axis, row.rank() + 1, "axis");
  Tensor result = {.kind = Kind::kTensor, .type = row.type, .shape = row.shape};
  result.shape.insert(static_cast<int>(axis), length);
  result.data = arena.allocate(result.bytes(), 1);
  return result;
}

}  // namespace

Iteration::Iteration(Context& context, int first_carried, int carried)
    : context_(context),
      step_(context.parameters.read_all()),
      body_(context.node.subgraph("body")),
      first_carried_(first_carried) {
  require(carried >= 0 && std::cmp_less_equal(first_carried + carried, body_.input_count()) &&
              std::cmp_less_equal(carried, body_.output_count()),
          "the body has too few inputs or outputs");
  auto& kept = *step_.open(context.memory.state<std::span<Carried>>());
  if (kept.empty()) kept = context.memory.session_arena().array<Carried>(carried);
  carried_ = kept;
  for (Carried& each : carried_) {
    for (Arena*& arena : each.arenas) {
      if (arena == nullptr) arena = &context.memory.session_arena().child();
    }
    each.value = {};
  }
  collected_ = context.memory.arena().array<List<Tensor>>(body_.output_count() - carried);
}

void Iteration::carry(int index, const Tensor& value) {
  store(carried_[index], value);
  bind(index);
}

void Iteration::store(Carried& carried, const Tensor& value) {
  const Tensor& old = carried.value;
  if (value.kind == Kind::kSequence && old.kind == Kind::kSequence && value.data == old.data) {
    // It grew into its spare places, and only the new items still lie in the body's memory.
    for (Tensor& item : value.items().subspan(old.shape[0]))
      item = deep_copy(step_, item, *carried.arenas[0]);
    carried.value = value;
    return;
  }
  std::swap(carried.arenas[0], carried.arenas[1]);
  Arena& arena = *carried.arenas[0];
  arena.rewind({});
  carried.value =
      value.kind == Kind::kSequence ? copy_with_spares(step_, value, arena) : deep_copy(step_, value, arena);
}

void Iteration::bind(int index) {
  const Tensor& value = carried(index);
  body_.bind(first_carried_ + index, value);
  if (value.kind != Kind::kSequence) return;
  // Frees the places that were taken by sequences which the trip did not pass on.
  Tensor* spare = value.items().data() + value.shape[0];
  for (int i = 0; i < value.spare && spare[i].kind != Kind::kUnset; ++i) spare[i] = {};
}

void Iteration::run() {
  has_dry_shapes_ = false;
  body_.run();
  for (size_t i = 0; i < collected_.size(); ++i) {
    const Tensor& row = body_.output(carried_.size() + i);
    require(row.kind == Kind::kTensor, "only tensors can be collected from the body");
    collected_[i].push(context_.memory.arena(), deep_copy(step_, row, context_.memory.arena()));
  }
  for (size_t i = 0; i < carried_.size(); ++i) store(carried_[i], body_.output(i));
  for (int i = 0; i < std::ssize(carried_); ++i) bind(i);
}

void Iteration::run_dry() {
  bool declared = true;
  for (size_t i = carried_.size(); i < body_.output_count(); ++i)
    declared &= has_fixed_shape(body_.output_type(i));
  if (declared) return;
  has_dry_shapes_ = dry_run(body_);
  body_.forget();  // The outputs keep their shapes.
}

// What a trip would have given. If the dry run failed too, only the declaration can say, with 0 for an open
// size.
Tensor Iteration::absent_row(size_t output) const {
  if (has_dry_shapes_ && body_.output(output).kind == Kind::kTensor) return body_.output(output);
  const model::Type* type = body_.output_type(output);
  require(type != nullptr && kStorable.contains(type->element),
          "the body never ran, and its outputs have no type");
  Tensor row = {.kind = Kind::kTensor, .type = type->element};
  for (const model::Dimension& dimension : type->shape) row.shape.push(std::max<int64_t>(dimension.size, 0));
  return row;
}

Tensor Iteration::take_collected(int index, int64_t axis, bool reversed, int64_t length) {
  const std::span<const Tensor> rows = collected_[index].span();
  collected_[index].truncate(0);
  if (!rows.empty()) return stack(step_, rows, axis, reversed, length, context_.memory.arena());
  return allocate_stack(absent_row(carried_.size() + index), axis, length, context_.memory.arena());
}

void Iteration::output_carried(int output, int index) {
  context_.outputs.forward(output, deep_copy(step_, carried(index), context_.memory.arena()));
}

Tensor stack(Step step, std::span<const Tensor> rows, int64_t axis, bool reversed, int64_t length,
             Arena& arena) {
  const int64_t count = std::ssize(rows);
  const Tensor result = allocate_stack(rows[0], axis, std::max(length, count), arena);
  for (int64_t i = 0; i < count; ++i) {
    require(rows[i].type == result.type && rows[i].shape == rows[0].shape,
            "a collected output changes its shape or type from trip to trip");
    Sweep::copy(drop_axis(result.view(), static_cast<int>(axis), reversed ? count - 1 - i : i),
                rows[i].view())
        .run(step);
  }
  return result;
}

}  // namespace opkiln
