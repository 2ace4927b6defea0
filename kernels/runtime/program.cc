#include "runtime/program.h"

#include <algorithm>
#include <ctime>

#include "base/failure.h"
#include "runtime/admission.h"
#include "runtime/context.h"

namespace opkiln {
namespace {

int64_t now_in_nanoseconds() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

const Tensor& Program::prepare_input(size_t index, ElementType type, const Shape& shape) {
  Tensor& input = slot(graph_.inputs[index]).tensor;
  if (input.kind == Tensor::Kind::kTensor && input.type == type && input.shape == shape) return input;
  forget();
  input = {.type = type, .shape = shape};
  input_memory_[index]->rewind({});
  input.data = input_memory_[index]->allocate_uninitialized(input.bytes(), 1);
  input.kind = Tensor::Kind::kTensor;
  return input;
}

void Program::set_input(size_t index, const Tensor& value) {
  if (value.kind == Tensor::Kind::kTensor && value.type != kString) {
    Sweep::copy(prepare_input(index, value.type, value.shape).view(), value.view()).run();
    return;
  }
  forget();
  Tensor& input = slot(graph_.inputs[index]).tensor;
  input = {};
  input_memory_[index]->rewind({});
  input = deep_copy(value, *input_memory_[index]);
}

void Program::borrow_input(size_t index, const Tensor& sequence) {
  forget();
  slot(graph_.inputs[index]).tensor = sequence;
}

void Program::forget() {
  if (traced_.position != 0) rewind({});
}

void Program::run() {
  Failure failure;
  const bool ran = attempt(failure, [this] {
    replay();
    trace();
  });
  if (ran) return;
  rewind(traced_);
  if (current_ < end()) fail_at(*operations_[current_].node, failure.message);
  fail("%s", failure.message);
}

void Program::replay() {
  for (const Step& step : steps_) {
    if (step.function != nullptr) {
      execute(step);
      continue;
    }
    const auto& guard = *static_cast<const Guard*>(step.state);
    if (guard.watched == nullptr || std::memcmp(guard.watched, guard.expected, guard.bytes) != 0) {
      return rewind(guard.checkpoint);
    }
  }
}

void Program::execute(const Step& step) {
  current_ = step.position;
  if (!environment_.profiling || step.position == end()) return step.function(step.state);
  const int64_t start = now_in_nanoseconds();
  step.function(step.state);
  operations_[step.position].nanoseconds += now_in_nanoseconds() - start;
}

void Program::trace() {
  if (traced_.position == 0) fold(0, end());
  while (traced_.position <= end()) {
    int position = current_ = traced_.position;
    if (position == end()) {
      Operation outputs = {.inputs = graph_.outputs};
      Context context(*this, outputs, position);
      for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i] = context.plain_value(static_cast<int>(i));
    } else if (Operation& operation = operations_[position]; operation.kernel != nullptr) {
      if (!operation.folded && operation.absorbed_at < 0) prepare(position);
    } else if ((Context(*this, operation, position).read_integer(0) != 0) == operation.opens_on) {
      fold(position + 1, position + 1 + operation.gated);
    } else {
      position += operation.gated;
    }
    traced_ = {position + 1, steps_.size(), blocks_.size(), memory_.mark()};
  }
}

// Computes what depends on weights alone before the rest, so that a node finds its followers' weights ready.
void Program::fold(int first, int last) {
  for (int position = first; position < last; position += 1 + operations_[position].gated) {
    Operation& operation = operations_[position];
    if (operation.kernel == nullptr || operation.folded) continue;
    if (Context(*this, operation, position).constancy() == Constancy::kWeight) prepare(position);
  }
}

void Program::prepare(int position) {
  current_ = position;
  Operation& operation = operations_[position];
  Context context(*this, operation, position);
  context.admit_types();
  operation.kernel->prepare(context);
  context.finish();
}

void Program::rewind(const Checkpoint& checkpoint) {
  traced_ = checkpoint;
  steps_.truncate(traced_.steps);
  blocks_.truncate(traced_.blocks);
  memory_.rewind(traced_.memory);
  for (Block* block : blocks_) block->busy_until = -1;

  const auto restore = [this](model::ValueId id, bool is_input) {
    Slot& value = slot(id);
    if (value.twin_at >= traced_.position) value.twin = nullptr;
    if (!is_input && value.defined_at >= traced_.position && value.tensor.constancy != Constancy::kWeight) {
      value.tensor = {};
    }
    for (Block* block : {value.tensor.block, value.twin != nullptr ? value.twin->block : nullptr}) {
      if (block != nullptr && block->owner == this)
        block->busy_until = std::max(block->busy_until, value.last_use);
    }
  };
  for (model::ValueId id : graph_.inputs) restore(id, true);
  for (Operation& operation : operations_) {
    if (operation.absorbed_at >= traced_.position) operation.absorbed_at = -1;
    for (model::ValueId id : operation.outputs) restore(id, false);
  }
}

// The smallest free block that is large enough; among equals the one freed last, which is still in the cache.
Block& Program::take_block(size_t bytes, int busy_until) {
  Block* best = nullptr;
  for (Block* block : blocks_) {
    if (block->busy_until >= traced_.position || block->capacity < bytes) continue;
    if (best == nullptr || block->capacity < best->capacity ||
        (block->capacity == best->capacity && block->busy_until > best->busy_until)) {
      best = block;
    }
  }
  if (best == nullptr) {
    best = &memory_.make(Block{this, memory_.allocate_uninitialized(bytes, 1), bytes});
    blocks_.push(environment_.arena, best);
  }
  best->busy_until = busy_until;
  return *best;
}

}  // namespace opkiln
