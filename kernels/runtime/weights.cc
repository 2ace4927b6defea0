#include "runtime/weights.h"

#include <algorithm>

#include "base/extras.h"
#include "base/failure.h"
#include "base/poison.h"
#include "base/privileged.h"
#include "runtime/registry.h"
#include "types/raw.h"

namespace opkiln {
namespace {

bool is_stored_raw(ElementType type) { return !(kNarrow | kBool).contains(type); }

}  // namespace

void Weights::load(const Origin& origin) {
  stays_ = origin.stays;
  const model::Bytes file = files_.open(origin.path, origin.memory, origin.folder);
  Arena& scratch = arena.child();
  adopt(read_model(file, arena, scratch));
  scratch.release();
  has_branches_ = decode_attributes(model_->graph);
  for (size_t id = 0; id < values_.size(); ++id) {
    if (const model::Tensor* stored = model_->values[id].initializer) values_[id] = &decode(*stored, true);
  }
}

void Weights::finish_loading() { stays_ ? files_.evict() : files_.close(); }

void Weights::adopt(const model::Model& model) {
  model_ = &model;
  values_ = arena.array<Weight*>(model.values.size());
  finished_ = arena.array<uint32_t>(model.values.size());
  types = arena.array<ElementType>(model.values.size());
}

// Returns whether the graph has any within it.
bool Weights::decode_attributes(const model::Graph& graph) {
  bool nests = false;
  for (const model::Node& node : graph.nodes) {
    for (const model::Attribute& attribute : node.attributes) {
      if (attribute.tensor != nullptr)
        packed(reinterpret_cast<uintptr_t>(&attribute), {}, 0).data =
            &decode(*attribute.tensor, false).tensor;
      if (attribute.graph == nullptr) continue;
      require_extra<Extra::kSubgraphs>();
      decode_attributes(*attribute.graph);
      nests = true;
    }
  }
  return nests;
}

const Tensor& Weights::attribute(const model::Attribute& attribute) {
  return *static_cast<const Tensor*>(packed(reinterpret_cast<uintptr_t>(&attribute), {}, 0).data);
}

Weight& Weights::decode(const model::Tensor& stored, bool may_wait) {
  Weight& weight = arena.make<Weight>();
  Failure failure;
  bool decoded = false;
  {
    Arena scratch;
    decoded = attempt(failure, [&] { decode(stored, may_wait, weight, scratch); });
  }
  if (!decoded) fail("tensor '%.160s': %s", stored.name.empty() ? "" : stored.name.data(), failure.message);
  return weight.source != nullptr ? *weight.source : weight;
}

void Weights::decode(const model::Tensor& stored, bool may_wait, Weight& weight, Arena& scratch) {
  if (!kStorable.contains(stored.type)) fail("type %s is not supported", name_of(stored.type));
  Tensor& tensor = weight.tensor;
  tensor = {.kind = Tensor::Kind::kTensor,
            .type = stored.type,
            .constancy = Constancy::kWeight,
            .shape = stored.dims};
  const size_t count = tensor.count();
  if (tensor.has_strings()) {
    require(stored.strings.size() == count, "its size does not match its shape");
    const std::span<std::string_view> strings = arena.array<std::string_view>(count);
    for (size_t i = 0; i < count; ++i) strings[i] = arena.copy(stored.strings[i]);
    tensor.data = strings.data();
    return;
  }
  const model::Bytes raw = files_.raw_data(stored, scratch);
  weight.is_large = may_wait && tensor.bytes() >= Weight::kLeastLargeBytes;
  if (!weight.is_large) {
    tensor.data = arena.allocate_uninitialized(tensor.bytes(), 1);
    return widen(stored.type, raw.data(), count, Privileged::open(tensor.data));
  }
  if ((weight.source = equal_to(stored, raw)) != nullptr) return;
  weight.has_halves = stored.type == kFloat16;
  weight.raw = raw;
  if (!stays_ || !files_.holds(raw)) {
    weight.raw_memory = &arena.child();
    auto* copy = static_cast<uint8_t*>(weight.raw_memory->allocate_uninitialized(raw.size(), 1));
    convert(raw, kUint8, raw.size(), copy);
    weight.raw = {copy, raw.size()};
  }
  if (has_branches_) comparable_.push(arena, &weight);
}

// Exporters write a weight once for each branch of an If.
Weight* Weights::equal_to(const model::Tensor& stored, model::Bytes raw) const {
  constexpr size_t kMostCompared = 4096;
  for (Weight* other : comparable_.span().last(std::min(comparable_.size(), kMostCompared))) {
    if (other->tensor.type != stored.type || other->tensor.shape != Shape(stored.dims)) continue;
    if (std::memcmp(other->raw.data(), raw.data(), raw.size()) != 0) continue;
    files_.evict(other->raw);
    files_.evict(raw);
    return other;
  }
  return nullptr;
}

// In pieces, so that the pages of the file never count beside all of their copy.
void Weights::convert(model::Bytes raw, ElementType type, size_t count, void* to) const {
  constexpr size_t kPiece = 1 << 20;
  for (size_t done = 0; done < count; done += kPiece) {
    const size_t part = std::min(count - done, kPiece);
    const model::Bytes from = raw.subspan(raw_bytes(type, done), raw_bytes(type, part));
    widen(type, from.data(), part, static_cast<char*>(to) + done * stored_size(type));
    files_.evict(from);
  }
}

const void* Weights::elements(Weight& weight, bool unaligned) {
  Tensor& tensor = weight.tensor;
  if (tensor.data != nullptr || weight.raw.empty()) return Privileged::open(tensor.data);
  unaligned |= reinterpret_cast<uintptr_t>(weight.raw.data()) % stored_size(tensor.type) == 0;
  if (unaligned && is_stored_raw(tensor.type)) return weight.raw.data();
  if (weight.memory == nullptr) weight.memory = &arena.child();
  void* data = weight.memory->allocate_uninitialized(tensor.bytes(), 1);
  convert(weight.raw, tensor.type, tensor.count(), data);
  tensor.data = data;
  return data;
}

void Weights::finish(Weight& weight, Weight::Reader reader) {
  uint32_t& inputs = finished_[reader.output];
  if ((inputs >> reader.input & 1) == 0) ++weight.finished;
  inputs |= 1U << reader.input;
  files_.evict(weight.raw);
  let_go(weight);
}

// Where a run may override an initializer, any node may have to pack its weights anew.
void Weights::let_go(Weight& weight) {
  const bool is_spent = weight.finished == weight.readers && !may_be_overridden();
  if (weight.is_kept || weight.viewers > 0 || (!is_spent && weight.raw.empty())) return;
  if (weight.memory != nullptr) weight.memory->release();
  weight.tensor.data = nullptr;
  if (!is_spent) return;
  if (weight.raw_memory != nullptr) weight.raw_memory->release();
  weight.raw = {};
  if (Weight* source = weight.source) {
    weight.source = nullptr;
    --source->viewers;
    files_.evict(source->raw);
    let_go(*source);
  }
}

Weights::Packed& Weights::packed(uint64_t signature, const KeptName& name, size_t bytes) {
  const auto text_of = [](const Packed::Key& key) {
    return std::string_view(reinterpret_cast<const char*>(&key), 2 * sizeof(uint64_t) + sizeof(KeptName));
  };
  const Packed::Key key = {signature, bytes, name};
  if (const uint32_t position = positions_.find(0, text_of(key))) {
    Packed& found = *packed_[position - 1];
    if (!found.is_ready && bytes != 0) std::memset(found.data, 0, bytes);
    return found;
  }
  Packed& added = *packed_.push(arena, &arena.make(Packed{key, allocate_packed(bytes)}));
  positions_.at(0, text_of(added.key)) = static_cast<uint32_t>(packed_.size());
  return added;
}

void* Weights::allocate_packed(size_t bytes) {
  if (!kHasRoom || bytes < Weight::kLeastLargeBytes) return arena.allocate(bytes, 1);
  if (shelf_ == nullptr || bytes > shelf_->size() - shelved_) {
    constexpr size_t kShelfBytes = 256 << 20;
    if (shelf_ == nullptr || shelved_ != 0) shelf_ = &arena.reservation();
    shelved_ = 0;
    shelf_->release();
    shelf_->reserve(kShelfBytes, bytes);
  }
  shelf_->grow(shelved_ + bytes);
  void* data = shelf_->data() + shelved_;
  unpoison(data, bytes);
  shelved_ += (bytes + os::kAlignment - 1) & ~(os::kAlignment - 1);
  return data;
}

}  // namespace opkiln
