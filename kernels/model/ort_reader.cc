#include "base/extras.h"
#include "base/failure.h"
#include "model/graph_builder.h"
#include "model/ort_table.h"
#include "model/reader.h"
#include "ort_generated.h"

namespace opkiln::model {
namespace {

using Field = OrtTable::Field;

constexpr int kNewestFormat = 6;

enum AttributeKind { kFloatKind = 1, kIntKind = 2, kStringKind = 3 };
constexpr int kFixedDimension = 1;

class Reader {
 public:
  Reader(Store& store, Arena& scratch) : store_(store), scratch_(scratch), builder_(store, scratch) {}

  void read(OrtTable file, Model& model) {
    const OrtTable::List listed = file.list(fbs::Model::VT_OPSETS);
    const auto opsets = store_.array<Opset>(listed.size());
    for (size_t i = 0; i < opsets.size(); ++i) {
      const OrtTable opset = listed[i];
      opsets[i] = {builder_.domain(opset.text(fbs::Opset::VT_DOMAIN)),
                   checked_version(opset.number<int64_t>(fbs::Opset::VT_VERSION))};
    }
    model.opsets = opsets;
    model.graph = read_graph(file.required(fbs::Model::VT_GRAPH), nullptr);
    model.values = builder_.finish_values();
    const auto produced = store_.array<std::string_view>(produced_.size());
    for (size_t i = 0; i < produced.size(); ++i) produced[i] = store_.copy(produced_[i]);
    model.produced_op_ids = produced;
    const OrtTable::List metadata = file.list(fbs::Model::VT_METADATA);
    for (size_t i = 0; i < metadata.size(); ++i) {
      const OrtTable property = metadata[i];
      take_metadata(property.text(fbs::Property::VT_KEY), property.text(fbs::Property::VT_VALUE), model);
    }
  }

 private:
  std::string_view copy_text(OrtTable stored, Field field) { return store_.copy(stored.text(field)); }

  std::span<std::string_view> read_strings(OrtTable stored, Field field) {
    const OrtTable::List list = stored.list(field);
    const auto strings = store_.array<std::string_view>(list.size());
    for (size_t i = 0; i < strings.size(); ++i) strings[i] = list.text(i);
    return strings;
  }

  template <class T>
  std::span<const T> read_numbers(OrtTable stored, Field field) {
    const Bytes bytes = stored.numbers(field, sizeof(T));
    const auto numbers = store_.array<T>(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(numbers.data(), bytes.data(), bytes.size());
    return numbers;
  }

  std::span<const ValueId> resolve_all(OrtTable stored, Field field, const Scope& scope) {
    const OrtTable::List names = stored.list(field);
    const auto ids = store_.array<ValueId>(names.size());
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = builder_.resolve(scope, names.text(i));
    return ids;
  }

  const Tensor& read_tensor(OrtTable stored) {
    Tensor& tensor = store_.make<Tensor>();
    tensor.name = copy_text(stored, fbs::Tensor::VT_NAME);
    tensor.type = element_type(stored.number<int32_t>(fbs::Tensor::VT_ELEMENT));
    tensor.dims = read_numbers<int64_t>(stored, fbs::Tensor::VT_DIMS);
    const Bytes raw = stored.numbers(fbs::Tensor::VT_RAW_DATA, 1);
    const auto offset = stored.number<int64_t>(fbs::Tensor::VT_EXTERNAL_OFFSET, -1);
    if (tensor.type == kString) {
      tensor.encoding = Tensor::Encoding::kStrings;
      tensor.strings = read_strings(stored, fbs::Tensor::VT_STRINGS);
    } else if (raw.data() != nullptr) {
      tensor.bytes = raw;
    } else if (offset >= 0) {
      tensor.encoding = Tensor::Encoding::kExternal;
      tensor.external = {"", static_cast<uint64_t>(offset)};
    }
    return tensor;
  }

  const Tensor& read_sparse_tensor(OrtTable stored) {
    require_extra<Extra::kSparseWeights>();
    Tensor& tensor = store_.make<Tensor>();
    tensor.encoding = Tensor::Encoding::kSparse;
    tensor.values = &read_tensor(stored.required(fbs::SparseTensor::VT_VALUES));
    tensor.indices = &read_tensor(stored.required(fbs::SparseTensor::VT_INDICES));
    tensor.name = tensor.values->name;
    tensor.type = tensor.values->type;
    tensor.dims = read_numbers<int64_t>(stored, fbs::SparseTensor::VT_DIMS);
    return tensor;
  }

  std::span<const Dimension> read_shape(OrtTable shape) {
    const OrtTable::List listed = shape.list(fbs::Shape::VT_DIMENSIONS);
    const auto dimensions = store_.array<Dimension>(listed.size());
    for (size_t i = 0; i < dimensions.size(); ++i) {
      const OrtTable dimension = listed[i], stored = dimension.table(fbs::Dimension::VT_VALUE);
      const bool is_fixed = stored.number<int8_t>(fbs::DimensionValue::VT_KIND) == kFixedDimension;
      dimensions[i] = {is_fixed ? stored.number<int64_t>(fbs::DimensionValue::VT_VALUE) : -1,
                       copy_text(stored, fbs::DimensionValue::VT_NAME)};
      if (const std::string_view denotation = dimension.text(fbs::Dimension::VT_DENOTATION);
          !denotation.empty())
        dimensions[i].denotation = store_.copy(denotation).data();
    }
    return dimensions;
  }

  const Type* read_type(OrtTable info, int depth = 0) {
    const auto choice = info.number<fbs::TypeChoice>(fbs::TypeInfo::VT_CHOICE_TYPE, fbs::TypeChoice::NONE);
    if (choice == fbs::TypeChoice::NONE || choice > fbs::TypeChoice::MAX) return nullptr;
    const OrtTable stored = info.table(fbs::TypeInfo::VT_CHOICE);
    if (!stored) return nullptr;
    require(depth <= kMaxNesting, "over the limit: a type nests more than 64 deep");
    Type& type = store_.make<Type>();
    if (choice == fbs::TypeChoice::TensorType) {
      const auto element = stored.number<int32_t>(fbs::TensorType::VT_ELEMENT);
      const OrtTable shape = stored.table(fbs::TensorType::VT_SHAPE);
      type.element = element_type(element);
      type.has_newer_element = element >= kElementTypeCount;
      type.has_shape = static_cast<bool>(shape);
      type.shape = read_shape(shape);
    } else if (choice == fbs::TypeChoice::SequenceType) {
      type.kind = Type::Kind::kSequence;
      type.inner = read_type(stored.table(fbs::SequenceType::VT_ITEM), depth + 1);
    } else {
      type.kind = Type::Kind::kMap;
      type.element = element_type(stored.number<int32_t>(fbs::MapType::VT_KEY));
      type.inner = read_type(stored.table(fbs::MapType::VT_VALUE), depth + 1);
    }
    return &type;
  }

  void read_attribute(OrtTable stored, const Scope& scope, Attribute& attribute) {
    using Fields = fbs::Attribute;
    attribute.name = copy_text(stored, Fields::VT_NAME);
    switch (stored.number<int32_t>(Fields::VT_KIND)) {
      case kFloatKind: attribute.floats = store_.one(stored.number<float>(Fields::VT_SINGLE_FLOAT)); return;
      case kIntKind: attribute.ints = store_.one(stored.number<int64_t>(Fields::VT_SINGLE_INT)); return;
      case kStringKind: attribute.strings = store_.one(copy_text(stored, Fields::VT_SINGLE_STRING)); return;
      default: break;
    }
    attribute.floats = read_numbers<float>(stored, Fields::VT_FLOATS);
    attribute.ints = read_numbers<int64_t>(stored, Fields::VT_INTS);
    const std::span<std::string_view> strings = read_strings(stored, Fields::VT_STRINGS);
    for (std::string_view& text : strings) text = store_.copy(text);
    attribute.strings = strings;
    if (const OrtTable tensor = stored.table(Fields::VT_TENSOR)) attribute.tensor = &read_tensor(tensor);

    const OrtTable one = stored.table(Fields::VT_GRAPH);
    const OrtTable::List several = stored.list(Fields::VT_GRAPHS);
    const auto graphs = store_.array<Graph>(one ? 1 : several.size());
    if (graphs.empty()) return;
    use_extra<Extra::kSubgraphs>(store_.extras);
    attribute.graph = graphs.data();
    attribute.graph_count = graphs.size();
    builder_.descend();
    for (size_t i = 0; i < graphs.size(); ++i) graphs[i] = read_graph(one ? one : several[i], &scope);
    builder_.ascend();
  }

  Node read_node(OrtTable stored, const Scope& scope) {
    const OrtTable::List listed = stored.list(fbs::Node::VT_ATTRIBUTES);
    const auto attributes = store_.array<Attribute>(listed.size());
    for (size_t i = 0; i < attributes.size(); ++i) read_attribute(listed[i], scope, attributes[i]);
    return {.name = copy_text(stored, fbs::Node::VT_NAME),
            .domain = builder_.domain(stored.text(fbs::Node::VT_DOMAIN)),
            .op = copy_text(stored, fbs::Node::VT_OP),
            .version = checked_version(stored.number<int32_t>(fbs::Node::VT_SINCE_VERSION)),
            .inputs = resolve_all(stored, fbs::Node::VT_INPUTS, scope),
            .outputs = resolve_all(stored, fbs::Node::VT_OUTPUTS, scope),
            .attributes = attributes};
  }

  void note_produced_operators(OrtTable saved) {
    const OrtTable::List optimizers = saved.list(fbs::RuntimeOptimizations::VT_OPTIMIZERS);
    for (size_t i = 0; i < optimizers.size(); ++i) {
      const OrtTable::List records = optimizers[i].list(fbs::Optimizer::VT_RECORDS);
      for (size_t j = 0; j < records.size(); ++j) {
        for (const std::string_view id :
             read_strings(records[j], fbs::OptimizationRecord::VT_PRODUCED_OP_IDS))
          produced_.push(scratch_, id);
      }
    }
  }

  Graph read_graph(OrtTable stored, const Scope* outer) {
    using Fields = fbs::Graph;
    const OrtTable::List nodes = stored.list(Fields::VT_NODES), dense = stored.list(Fields::VT_INITIALIZERS),
                         sparse = stored.list(Fields::VT_SPARSE_INITIALIZERS),
                         inputs = stored.list(Fields::VT_INPUTS), values = stored.list(Fields::VT_VALUES);
    builder_.require_room(nodes.size());
    const Scope scope = builder_.new_scope(outer);
    GraphBuilder::Draft draft = builder_.new_graph();
    for (size_t i = 0; i < dense.size(); ++i) builder_.add_initializer(scope, read_tensor(dense[i]));
    for (size_t i = 0; i < sparse.size(); ++i) builder_.add_initializer(scope, read_sparse_tensor(sparse[i]));
    for (size_t i = 0; i < inputs.size(); ++i) builder_.add_input(draft, scope, inputs.text(i));
    for (size_t i = 0; i < nodes.size(); ++i) {
      const OrtTable::List outputs = nodes[i].list(fbs::Node::VT_OUTPUTS);
      for (size_t j = 0; j < outputs.size(); ++j) builder_.define(scope, outputs.text(j));
    }
    for (size_t i = 0; i < values.size(); ++i) {
      const OrtTable info = values[i];
      if (const Type** type = builder_.untyped(scope, info.text(fbs::ValueInfo::VT_NAME)))
        *type = read_type(info.table(fbs::ValueInfo::VT_TYPE));
    }
    for (size_t i = 0; i < nodes.size(); ++i) builder_.add_node(draft, read_node(nodes[i], scope));
    note_produced_operators(stored.table(Fields::VT_RUNTIME_OPTIMIZATIONS));
    return builder_.finish(draft, resolve_all(stored, Fields::VT_OUTPUTS, scope));
  }

  Store& store_;
  Arena& scratch_;
  GraphBuilder builder_;
  List<std::string_view> produced_;
};

// The first format called itself "1.4.0", after the release that brought it.
int format_version(OrtTable session) {
  const char* text = session.text(fbs::Session::VT_FORMAT_VERSION).data();
  if (text[0] < '1' || text[0] > '0' + kNewestFormat || (text[1] != '\0' && text[1] != '.')) {
    fail("the .ort file has format version '%s'; 1 to %d are known", text, kNewestFormat);
  }
  return text[0] - '0';
}

}  // namespace

const Model& read_ort(Bytes bytes, Arena& arena, Arena& scratch) {
  require(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "over the limit of 2 GiB");
  Store store(arena, bytes.size());
  // The builder limits nesting, and the store the number of tables.
  OrtFile file = {flatbuffers::Verifier(bytes.data(), bytes.size(), 1, UINT32_MAX), store};
  const OrtTable session = OrtTable::root(file, bytes);
  Model& model = store.make<Model>();
  model.format = Format::kOrt;
  model.ort_format_version = format_version(session);
  Reader(store, scratch).read(session.required(fbs::Session::VT_MODEL), model);
  model.extras = store.extras;
  return model;
}

}  // namespace opkiln::model
