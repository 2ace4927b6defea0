#include "runtime/context.h"

#include <algorithm>

#include "base/failure.h"
#include "runtime/admission.h"

namespace opkiln {
namespace {

using Kind = Tensor::Kind;

// Parameters are small. Anything larger is cheaper to trace again than to compare.
constexpr size_t kMaxGuardBytes = 4096;

constexpr model::Node kNoNode;

}  // namespace

Context::Context(Program& program, Operation& operation, int position)
    : Attributes(operation.node != nullptr ? *operation.node : kNoNode),
      program_(program),
      operation_(operation),
      last_(&operation),
      position_(position) {
  for (model::ValueId id : operation.inputs) {
    if (id != model::kAbsent) constancy_ = std::min(constancy_, program.slot(id).tensor.constancy);
  }
  if (operation.kernel == nullptr || operation.kernel->record->random || !operation.subgraphs.empty()) {
    constancy_ = Constancy::kVariable;
  }
}

void Context::admit_types() const {
  const KernelRecord& record = *operation_.kernel->record;
  Combination types{};
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    const auto ids = record.arguments[i].is_output ? operation_.outputs : operation_.inputs;
    const auto index = static_cast<uint8_t>(record.arguments[i].index);
    if (record.arguments[i].index >= 0 && index < ids.size())
      types[i] = program_.slot(ids[index]).tensor.type;
  }
  opkiln::admit_types(record, types);
}

void Context::finish() {
  admit_types();
  bool all_weights = true;
  for (int i = 0; i < static_cast<int>(last_->outputs.size()); ++i) {
    if (last_->outputs[i] == model::kAbsent) continue;
    const Tensor& output = program_.slot(last_->outputs[i]).tensor;
    if (output.kind == Kind::kUnset) fail("output %d is not supported", i);
    all_weights &= output.constancy == Constancy::kWeight;
  }
  operation_.folded = all_weights;
}

bool Context::has_input(int index) const {
  return index >= 0 && index < input_count() && operation_.inputs[index] != model::kAbsent;
}

Slot& Context::input_slot(int index) const {
  const bool listed = static_cast<size_t>(index) < operation_.inputs.size();
  Slot& slot = program_.slot(listed ? operation_.inputs[index] : model::kAbsent);
  if (slot.tensor.kind == Kind::kUnset) fail("input %d is missing", index);
  return slot;
}

const Tensor& Context::value(int index) const { return input_slot(index).tensor; }

const Tensor& Context::input_as_it_lies(int index) const {
  const Tensor& tensor = value(index);
  if (tensor.kind != Kind::kTensor) fail("input %d is not a tensor", index);
  return tensor;
}

const Tensor& Context::plain_value(int index) {
  return value(index).kind == Kind::kTensor ? input(index) : value(index);
}

const Tensor& Context::input(int index, ElementType type) {
  const Tensor& tensor = input(index);
  if (stored_as(tensor.type) != stored_as(type)) {
    fail("input %d is %s, not %s", index, name_of(tensor.type), name_of(type));
  }
  return tensor;
}

const Tensor& Context::input(int index, Layout layout) {
  const Tensor& source = input_as_it_lies(index);
  if (source.layout == layout) return source;
  Slot& slot = input_slot(index);
  const bool shareable = slot.owner == &program_ && source.constancy == Constancy::kVariable;
  if (shareable && slot.twin != nullptr) return *slot.twin;

  // The copy is as constant as its source, whatever the node's other inputs are.
  const Constancy of_outputs = constancy_;
  constancy_ = std::max(of_outputs, std::min(source.constancy, Constancy::kPerTrace));
  Tensor& twin = arena().make(source);
  twin.layout = layout;
  if (!source.lies(layout)) {
    twin.constancy = constancy_;
    allocate(twin, shareable ? slot.last_use : position_);
    copy(twin.view(), source.view());
  }
  constancy_ = of_outputs;
  if (shareable) {
    slot.twin = &twin;
    slot.twin_at = position_;
  }
  return twin;
}

const Tensor& Context::read(int index) {
  const Tensor& tensor = input(index);
  if (tensor.constancy != Constancy::kVariable) return tensor;
  const bool comparable = tensor.bytes() <= kMaxGuardBytes && tensor.type != kString;
  guard(comparable ? tensor.data : nullptr, comparable ? tensor.bytes() : 0);
  return tensor;
}

std::span<const int64_t> Context::read_integers(int index) {
  const Tensor& tensor = read(index);
  const std::span<int64_t> values = arena().array<int64_t>(tensor.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.integer(static_cast<int64_t>(i));
  return values;
}

int64_t Context::read_integer(int index) {
  if (input_as_it_lies(index).count() != 1) fail("input %d must have one element", index);
  return read(index).integer(0);
}

double Context::read_number(int index) {
  if (input_as_it_lies(index).count() != 1) fail("input %d must have one element", index);
  return read(index).number(0);
}

std::span<const int64_t> Context::integers(const char* attribute, int input_index) {
  return has_input(input_index) ? read_integers(input_index) : list<int64_t>(attribute);
}

const Tensor* Context::tensor_attribute(const char* name) {
  const model::Attribute* attribute = find(name);
  if (attribute == nullptr) return nullptr;
  if (attribute->tensor == nullptr) fail("attribute %s is not a tensor", name);
  return static_cast<const Tensor*>(
      kept(attribute - node().attributes.data() + Operation::kFirstAttributeKey));
}

void Context::prepare_every_run() { guard(nullptr, 0); }

void Context::ignore_contents() { constancy_ = std::max(constancy_, Constancy::kPerTrace); }

void Context::guard(const void* watched, size_t bytes) {
  if (constancy_ != Constancy::kVariable) return;
  const void* expected = watched != nullptr ? keep_bytes(watched, bytes) : nullptr;
  program_.steps_.push(
      session_arena(),
      {nullptr, &keep(Program::Guard{program_.traced_, watched, expected, bytes}), position_});
}

bool Context::has_output(int index) const {
  return static_cast<size_t>(index) < last_->outputs.size() && last_->outputs[index] != model::kAbsent;
}

const Tensor& Context::define(int index, Tensor value) {
  if (!has_output(index)) return arena().make(value);
  Slot& slot = program_.slot(last_->outputs[index]);
  if (value.block != nullptr && value.block->owner == &program_) {
    value.block->busy_until = std::max(value.block->busy_until, slot.last_use);
  }
  slot.defined_at = position_;
  slot.tensor = value;
  return slot.tensor;
}

void Context::allocate(Tensor& tensor, int busy_until) {
  const size_t bytes = tensor.bytes();
  tensor.block = constancy_ == Constancy::kVariable ? &program_.take_block(bytes, busy_until) : nullptr;
  tensor.data = tensor.block != nullptr ? tensor.block->data : arena().allocate_uninitialized(bytes, 1);
}

const Tensor& Context::output(int index, ElementType type, const Shape& shape, Layout layout) {
  if (!kStorable.contains(type)) fail("output %d cannot be of type %s", index, name_of(type));
  Tensor tensor = {
      .kind = Kind::kTensor, .type = type, .layout = layout, .constancy = constancy_, .shape = shape};
  allocate(tensor, position_);
  return define(index, tensor);
}

const Tensor& Context::output_in_place(int index, ElementType type, const Shape& shape, Layout layout) {
  for (model::ValueId id : operation_.inputs) {
    Tensor tensor = program_.slot(id).tensor;
    const Block* block = tensor.block;
    bool reusable = block != nullptr && block->owner == &program_ && block->busy_until == position_ &&
                    stored_as(tensor.type) == stored_as(type) && tensor.shape == shape && tensor.lies(layout);
    for (model::ValueId other : operation_.inputs) {
      reusable &= other == id || program_.slot(other).tensor.block != block;
    }
    if (!reusable) continue;
    tensor.type = type;
    tensor.layout = layout;
    return define(index, tensor);
  }
  return output(index, type, shape, layout);
}

void Context::forward(int index, const Tensor& value) {
  // Whatever else chose or shaped the value was read(), so it holds for this trace.
  Tensor result = value;
  result.constancy = std::max(constancy_, std::min(value.constancy, Constancy::kPerTrace));
  define(index, result);
}

std::span<Tensor> Context::output_sequence(int index, ElementType type, int64_t length) {
  const Tensor sequence = {.kind = Kind::kSequence,
                           .type = type,
                           .constancy = constancy_,
                           .data = scratch<Tensor>(length),
                           .shape = {length}};
  return define(index, sequence).items();
}

void Context::record(void (*function)(const void*), const void* state) {
  const Program::Step step = {function, state, position_};
  if (constancy_ == Constancy::kVariable) program_.steps_.push(session_arena(), step);
  program_.execute(step);
}

void Context::record_parallel(int64_t count, int64_t cost, ThreadPool::Body body) {
  run([=, threads = &pool()] { threads->parallel_for(count, cost, body); });
}

void Context::run(const Sweep& sweep, int cost) {
  // Eight floats to a vector, and about four instructions to move them in and out.
  const int64_t total_cost = sweep.elements() * cost / 2;
  if (sweep.elements() == 0) return;
  if (pool().threads() == 1 || !sweep.is_divisible() || total_cost < ThreadPool::kLeastSharedCost) {
    return run([sweep] { sweep.run(); });
  }
  run_parallel(sweep.extent(), total_cost / sweep.extent() + 1,
               [sweep](int64_t first, int64_t last) { sweep.run(first, last); });
}

void Context::clear(const View& to) { fill(to, scratch<char>(to.element_size)); }

Arena& Context::arena() const {
  return constancy_ == Constancy::kWeight ? session_arena() : program_.memory_;
}

const void* Context::keep_bytes(const void* data, size_t bytes) {
  return std::memcpy(arena().allocate_uninitialized(bytes, 1), data, bytes);
}

void* Context::temporary(int64_t count, size_t element_size) {
  Tensor bytes = {.type = kUint8, .shape = {count, static_cast<int64_t>(element_size)}};
  allocate(bytes, position_);
  return bytes.data;
}

void* Context::kept(uint64_t key) const {
  for (const Operation::Kept& kept : operation_.kept) {
    if (kept.key == key) return kept.data;
  }
  return nullptr;
}

void* Context::derived_memory(Constancy from, uint64_t key, int64_t count, size_t element_size, bool& fresh) {
  if (void* data = from == Constancy::kWeight ? kept(key) : nullptr) return data;
  fresh = true;
  if (from != Constancy::kWeight) return arena().allocate(count, element_size);
  return operation_.kept.push(session_arena(), {key, session_arena().allocate(count, element_size)}).data;
}

Program& Context::subgraph(const char* attribute) {
  const model::Attribute* found = find(attribute);
  if (found == nullptr || found->graph == nullptr) fail("attribute %s must be a graph", attribute);
  Program& body = *operation_.subgraphs[found - operation_.node->attributes.data()];
  body.forget();
  return body;
}

Context::Follower Context::follower(ElementType type) const {
  if (constancy_ != Constancy::kVariable || !has_output(0)) return {};
  const model::ValueId result = last_->outputs[0];
  const Slot& slot = program_.slot(result);
  if (slot.uses != 1 || slot.last_use == program_.end()) return {};
  const Operation& next = program_.operations_[slot.last_use];
  Follower follower = {next.node, slot.last_use};
  if (next.kernel == nullptr || !next.kernel->record->types[0].contains(type) || next.outputs.size() != 1 ||
      next.inputs.size() > std::size(follower.inputs)) {
    return {};
  }
  for (int i = 0; i < static_cast<int>(next.inputs.size()); ++i) {
    const Tensor& other = program_.slot(next.inputs[i]).tensor;
    if (next.inputs[i] == result) {
      follower.fed_input = i;
    } else if (next.inputs[i] != model::kAbsent) {
      if (other.kind != Kind::kTensor) return {};
      follower.inputs[i] = &other;
    }
  }
  return follower;
}

void Context::absorb(const Follower& follower) {
  last_ = &program_.operations_[follower.position];
  last_->absorbed_at = position_;
}

}  // namespace opkiln
