// What a node has to do with the weights: it borrows them to pack them, and folds them into others.
#include "base/failure.h"
#include "base/privileged.h"
#include "runtime/recorder.h"

namespace opkiln {
namespace {

// FNV-1a.
struct Hash {
  void add(const void* data, size_t bytes) {
    for (const uint8_t byte : std::span(static_cast<const uint8_t*>(data), bytes)) mix(byte);
    mix(bytes);
  }
  void add(std::string_view text) { add(text.data(), text.size()); }
  void mix(uint64_t number) { value = (value ^ number) * 0x100000001b3; }

  uint64_t value = 0xcbf29ce484222325;
};

bool views(const Tensor& part, const Weight& whole) {
  const auto lies_in = [&](const void* first, size_t bytes) {
    return reinterpret_cast<uintptr_t>(Privileged::open(part.data)) - reinterpret_cast<uintptr_t>(first) <=
           bytes;
  };
  return lies_in(whole.raw.data(), whole.raw.size()) ||
         (whole.tensor.data != nullptr && lies_in(Privileged::open(whole.tensor.data), whole.tensor.bytes()));
}

}  // namespace

Weight::Reader Recorder::reader(int index) const {
  model::ValueId output = model::kAbsent;
  for (const model::ValueId id : operation.outputs) output = output != model::kAbsent ? output : id;
  return {output, index};
}

const Tensor& Recorder::raw_input(int index, bool as_halves, bool lasts) {
  Slot& found = info(index);
  Weight& weight = *found.weight;
  Tensor& tensor = arena().make(found.tensor);
  const bool folds = constancy == Constancy::kWeight;
  const uint32_t bit = index < kMostBorrowed ? 1U << index : 0;
  if (!lasts || folds) task.borrowed |= bit;
  if (!lasts && !folds && !as_halves) {
    task.unopened |= bit;
    tensor.data = Privileged::start_of(found.loan);
    return tensor;
  }
  Weights& weights = environment().lock_weights();
  weight.is_kept |= lasts && !folds;
  if (as_halves) tensor.type = kUint16;
  tensor.data = const_cast<void*>(as_halves ? weight.raw.data() : weights.elements(weight, true));
  return tensor;
}

void Recorder::open_loans(bool lasts) {
  for (int index = 0; index < kMostBorrowed; ++index) {
    if ((task.borrowed >> index & 1) == 0) continue;
    Weights& weights = environment().lock_weights();
    Slot& value = info(index);
    Weight& weight = *value.weight;
    require(!weight.is_gone(), "a weight that was let go is needed in another form");
    weight.is_kept |= lasts;
    if ((task.unopened >> index & 1) != 0)
      value.loan.address = static_cast<char*>(const_cast<void*>(weights.elements(weight, true)));
  }
}

void Recorder::return_loans() {
  operation.has_packed |= task.has_packed;
  for (int index = 0; index < kMostBorrowed && (task.has_packed || constancy == Constancy::kWeight);
       ++index) {
    if ((task.borrowed >> index & 1) != 0)
      environment().lock_weights().finish(*info(index).weight, reader(index));
  }
}

uint64_t Recorder::signature() const {
  Hash hash;
  if (task.borrowed == 0) hash.mix(reader(0).output);
  hash.add(operation.node->op);
  hash.mix(operation.node->version);
  for (const model::Attribute& attribute : operation.node->attributes) {
    hash.add(attribute.name);
    hash.add(attribute.ints.data(), attribute.ints.size_bytes());
    hash.add(attribute.floats.data(), attribute.floats.size_bytes());
    for (const std::string_view text : attribute.strings) hash.add(text);
  }
  for (const model::ValueId id : operation.inputs) {
    const Slot& input = slot(id);
    hash.add(&input.weight, sizeof(void*));
    if (task.borrowed == 0 || input.weight != nullptr || input.tensor.constancy != Constancy::kWeight)
      continue;
    hash.mix(static_cast<uint64_t>(input.tensor.type));
    hash.add(input.tensor.shape.begin(), input.tensor.rank() * sizeof(int64_t));
    hash.add(Privileged::open(input.tensor.data), input.tensor.bytes());
  }
  return hash.value;
}

// Takes the outputs from another session, if one has made them.
bool Recorder::adopt_folded() {
  Weights& weights = environment().lock_weights();
  for (const model::ValueId id : operation.outputs) {
    if (id == model::kAbsent) continue;
    Weight*& weight = weights.of(id);
    if (weight == nullptr) weight = &weights.arena.make<Weight>();
    if (weight->tensor.kind == Tensor::Kind::kUnset) {
      if (weight->memory != nullptr) weight->memory->release();  // Of an attempt that failed.
    } else {
      environment().assign(slot(id), *weight);
      operation.is_folded = true;
    }
  }
  return operation.is_folded;
}

// Only the one large result of a node is ever let go.
Arena& Recorder::folding_memory(size_t bytes) {
  Weights& weights = *environment().weights;
  if (bytes < Weight::kLeastLargeBytes || operation.outputs.size() != 1 || !has_output(0))
    return weights.arena;
  Arena*& memory = weights.of(operation.outputs[0])->memory;
  if (memory == nullptr) memory = &weights.arena.child();
  return *memory;
}

void Recorder::publish_folded() {
  Weights& weights = *environment().weights;
  for (const model::ValueId id : operation.outputs) {
    if (id == model::kAbsent) continue;
    Slot& output = slot(id);
    Weight& weight = *weights.of(id);
    const Tensor& tensor = weight.tensor = output.tensor;
    const bool is_flat = tensor.is_flat();
    weight.is_large = is_flat && tensor.bytes() >= Weight::kLeastLargeBytes;
    weight.readers = output.readers;
    for (const model::ValueId other : operation.inputs) {
      const Slot& input = slot(other);
      if (input.weight == nullptr || weight.source != nullptr) continue;
      if (!is_flat) input.weight->is_kept = true;
      if (is_flat && views(tensor, *input.weight)) ++(weight.source = input.weight)->viewers;
    }
    environment().assign(output, weight);
  }
}

}  // namespace opkiln
