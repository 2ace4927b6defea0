#include "base/extras.h"
#include "base/failure.h"
#include "model/graph_builder.h"
#include "model/reader.h"
#include "ort_generated.h"

namespace opkiln::model {
namespace {

using flatbuffers::Vector;
using Strings = Vector<uint32_t>;

constexpr int kNewestFormat = 6;
constexpr const char* kDamaged = "the .ort file is truncated or damaged";

enum AttributeKind { kFloatKind = 1, kIntKind = 2, kStringKind = 3 };
constexpr int kFixedDimension = 1;

template <class T>
size_t size_of(const Vector<T>* list) {
  return list != nullptr ? list->size() : 0;
}

std::string_view text_of(const flatbuffers::String* text) {
  return text != nullptr ? std::string_view(text->c_str(), text->size()) : "";
}

class Reader {
 public:
  Reader(flatbuffers::Verifier& verifier, Store& store, Arena& scratch)
      : verifier_(verifier), store_(store), scratch_(scratch), builder_(store, scratch) {}

  void read(const fbs::Model& file, Model& model) {
    const auto opsets = store_.array<Opset>(size_of(file.opsets()));
    for (size_t i = 0; i < opsets.size(); ++i) {
      const fbs::Opset& opset = *file.opsets()->Get(i);
      opsets[i] = {builder_.domain(text_of(opset.domain())), checked_version(opset.version())};
    }
    model.opsets = opsets;
    model.graph = read_graph(*file.graph(), nullptr);
    model.values = builder_.finish_values();
    const auto produced = store_.array<std::string_view>(produced_.size());
    for (size_t i = 0; i < produced.size(); ++i) produced[i] = store_.copy(produced_[i]);
    model.produced_op_ids = produced;
  }

 private:
  std::string_view string_at(const Strings* list, size_t index) {
    store_.spend(sizeof(std::string_view));
    const auto* slot = reinterpret_cast<const uint8_t*>(list->data() + index);
    const uint32_t offset = list->Get(index);
    require(verifier_.VerifyFromPointer(slot, offset), kDamaged);
    const auto* text = reinterpret_cast<const flatbuffers::String*>(slot + offset);
    require(verifier_.VerifyString(text), kDamaged);
    return text_of(text);
  }

  std::span<std::string_view> read_strings(const Strings* list) {
    const auto strings = store_.array<std::string_view>(size_of(list));
    for (size_t i = 0; i < strings.size(); ++i) strings[i] = string_at(list, i);
    return strings;
  }

  template <class T>
  std::span<const T> read_numbers(const Vector<T>* list) {
    const auto numbers = store_.array<T>(size_of(list));
    if (list != nullptr) std::memcpy(numbers.data(), list->Data(), numbers.size_bytes());
    return numbers;
  }

  std::span<const ValueId> resolve_all(const Strings* names, const Scope& scope) {
    const auto ids = store_.array<ValueId>(size_of(names));
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = builder_.resolve(scope, string_at(names, i));
    return ids;
  }

  const Tensor& read_tensor(const fbs::Tensor& stored) {
    Tensor& tensor = store_.make<Tensor>();
    tensor.name = store_.copy(text_of(stored.name()));
    tensor.type = element_type(stored.element());
    tensor.dims = read_numbers(stored.dims());
    if (tensor.type == kString) {
      tensor.encoding = Tensor::Encoding::kStrings;
      tensor.strings = read_strings(stored.strings());
    } else if (const auto* data = stored.raw_data()) {
      tensor.bytes = {data->data(), data->size()};
    } else if (stored.external_offset() >= 0) {
      tensor.encoding = Tensor::Encoding::kExternal;
      tensor.external = {"", static_cast<uint64_t>(stored.external_offset())};
    }
    return tensor;
  }

  const Tensor& read_sparse_tensor(const fbs::SparseTensor& stored) {
    require_extra(Extra::kSparseWeights);
    Tensor& tensor = store_.make<Tensor>();
    tensor.encoding = Tensor::Encoding::kSparse;
    tensor.values = &read_tensor(*stored.values());
    tensor.indices = &read_tensor(*stored.indices());
    tensor.name = tensor.values->name;
    tensor.type = tensor.values->type;
    tensor.dims = read_numbers(stored.dims());
    return tensor;
  }

  std::span<const Dimension> read_shape(const fbs::Shape& shape) {
    const auto dimensions = store_.array<Dimension>(size_of(shape.dimensions()));
    for (size_t i = 0; i < dimensions.size(); ++i) {
      dimensions[i] = {-1, ""};
      if (const fbs::DimensionValue* stored = shape.dimensions()->Get(i)->value()) {
        dimensions[i] = {stored->kind() == kFixedDimension ? stored->value() : -1,
                         store_.copy(text_of(stored->name()))};
      }
      if (const auto* denotation = shape.dimensions()->Get(i)->denotation())
        dimensions[i].denotation = store_.copy(text_of(denotation)).data();
    }
    return dimensions;
  }

  const Type* read_type(const fbs::TypeInfo* stored, int depth = 0) {
    if (stored == nullptr) return nullptr;
    require(depth <= kMaxNesting, "over the limit: a type nests more than 64 deep");
    Type& type = store_.make<Type>();
    if (const fbs::TensorType* tensor = stored->choice_as_TensorType()) {
      type.element = element_type(tensor->element());
      type.has_newer_element = tensor->element() >= kElementTypeCount;
      type.has_shape = tensor->shape() != nullptr;
      if (type.has_shape) type.shape = read_shape(*tensor->shape());
    } else if (const fbs::SequenceType* sequence = stored->choice_as_SequenceType()) {
      type.kind = Type::Kind::kSequence;
      type.inner = read_type(sequence->item(), depth + 1);
    } else if (const fbs::MapType* map = stored->choice_as_MapType()) {
      type.kind = Type::Kind::kMap;
      type.element = element_type(map->key());
      type.inner = read_type(map->value(), depth + 1);
    } else {
      return nullptr;
    }
    return &type;
  }

  void read_attribute(const fbs::Attribute& stored, const Scope& scope, Attribute& attribute) {
    attribute.name = store_.copy(text_of(stored.name()));
    switch (stored.kind()) {
      case kFloatKind: attribute.floats = store_.one(stored.single_float()); return;
      case kIntKind: attribute.ints = store_.one(stored.single_int()); return;
      case kStringKind: attribute.strings = store_.one(store_.copy(text_of(stored.single_string()))); return;
      default: break;
    }
    attribute.floats = read_numbers(stored.floats());
    attribute.ints = read_numbers(stored.ints());
    const std::span<std::string_view> strings = read_strings(stored.strings());
    for (std::string_view& text : strings) text = store_.copy(text);
    attribute.strings = strings;
    if (stored.tensor() != nullptr) attribute.tensor = &read_tensor(*stored.tensor());

    const auto graphs = store_.array<Graph>(stored.graph() != nullptr ? 1 : size_of(stored.graphs()));
    if (graphs.empty()) return;
    attribute.graph = graphs.data();
    attribute.graph_count = graphs.size();
    builder_.descend();
    for (size_t i = 0; i < graphs.size(); ++i) {
      graphs[i] = read_graph(stored.graph() != nullptr ? *stored.graph() : *stored.graphs()->Get(i), &scope);
    }
    builder_.ascend();
  }

  Node read_node(const fbs::Node& stored, const Scope& scope) {
    const auto attributes = store_.array<Attribute>(size_of(stored.attributes()));
    for (size_t i = 0; i < attributes.size(); ++i)
      read_attribute(*stored.attributes()->Get(i), scope, attributes[i]);
    return {.name = store_.copy(text_of(stored.name())),
            .domain = builder_.domain(text_of(stored.domain())),
            .op = store_.copy(text_of(stored.op())),
            .version = checked_version(stored.since_version()),
            .inputs = resolve_all(stored.inputs(), scope),
            .outputs = resolve_all(stored.outputs(), scope),
            .attributes = attributes};
  }

  void note_produced_operators(const fbs::RuntimeOptimizations& saved) {
    for (size_t i = 0; i < size_of(saved.optimizers()); ++i) {
      const auto* records = saved.optimizers()->Get(i)->records();
      for (size_t j = 0; j < size_of(records); ++j) {
        for (const std::string_view id : read_strings(records->Get(j)->produced_op_ids()))
          produced_.push(scratch_, id);
      }
    }
  }

  Graph read_graph(const fbs::Graph& stored, const Scope* outer) {
    const size_t nodes = size_of(stored.nodes());
    builder_.require_room(nodes);
    const Scope scope = builder_.new_scope(outer);
    GraphBuilder::Draft draft = builder_.new_graph();
    for (size_t i = 0; i < size_of(stored.initializers()); ++i) {
      builder_.add_initializer(scope, read_tensor(*stored.initializers()->Get(i)));
    }
    for (size_t i = 0; i < size_of(stored.sparse_initializers()); ++i) {
      builder_.add_initializer(scope, read_sparse_tensor(*stored.sparse_initializers()->Get(i)));
    }
    for (size_t i = 0; i < size_of(stored.inputs()); ++i) {
      builder_.add_input(draft, scope, string_at(stored.inputs(), i));
    }
    for (size_t i = 0; i < nodes; ++i) {
      const Strings* outputs = stored.nodes()->Get(i)->outputs();
      for (size_t j = 0; j < size_of(outputs); ++j) builder_.define(scope, string_at(outputs, j));
    }
    for (size_t i = 0; i < size_of(stored.values()); ++i) {
      const fbs::ValueInfo& info = *stored.values()->Get(i);
      if (const Type** type = builder_.untyped(scope, text_of(info.name()))) *type = read_type(info.type());
    }
    for (size_t i = 0; i < nodes; ++i) builder_.add_node(draft, read_node(*stored.nodes()->Get(i), scope));
    if (stored.runtime_optimizations() != nullptr) note_produced_operators(*stored.runtime_optimizations());
    return builder_.finish(draft, resolve_all(stored.outputs(), scope));
  }

  flatbuffers::Verifier& verifier_;
  Store& store_;
  Arena& scratch_;
  GraphBuilder builder_;
  List<std::string_view> produced_;
};

// The first format called itself "1.4.0", after the release that brought it.
int format_version(const fbs::Session& session) {
  const char* text = text_of(session.format_version()).data();
  if (text[0] < '1' || text[0] > '0' + kNewestFormat || (text[1] != '\0' && text[1] != '.')) {
    fail("the .ort file has format version '%s'; 1 to %d are known", text, kNewestFormat);
  }
  return text[0] - '0';
}

}  // namespace

const Model& read_ort(Bytes file, Arena& arena, Arena& scratch) {
  require(file.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "over the limit of 2 GiB");
  // A subgraph is three tables deep and a nested type two. With room to spare, it is the reader that names
  // the limit. A table takes at least four bytes, unless it is shared.
  flatbuffers::Verifier verifier(file.data(), file.size(), 16 * kMaxNesting, file.size() / 4);
  require(fbs::VerifySessionBuffer(verifier), kDamaged);
  const fbs::Session& session = *fbs::GetSession(file.data());

  Store store(arena, file.size());
  Model& model = store.make<Model>();
  model.format = Format::kOrt;
  model.ort_format_version = format_version(session);
  Reader(verifier, store, scratch).read(*session.model(), model);
  return model;
}

}  // namespace opkiln::model
