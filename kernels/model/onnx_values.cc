#include "model/onnx_values.h"

#include <bit>

#include "base/extras.h"
#include "base/failure.h"
#include "model/onnx_fields.h"
#include "model/reader.h"

namespace opkiln::model::onnx {
namespace {

template <class T>
std::span<const T> read_numbers(const Message& message, int field, Store& store) {
  const Wire wire = std::is_same_v<T, float> ? Wire::kFixed32 : Wire::kVarint;
  const std::span<T> numbers = store.array<T>(message.numbers(field, wire));
  message.numbers(field, wire, numbers.data(), sizeof(T));
  return numbers;
}

Tensor::External read_external(const Message& message, Store& store) {
  Tensor::External external{.location = ""};
  for (const Bytes bytes : message.all(tensor::kExternalData)) {
    const Message pair(bytes);
    if (pair.text(entry::kKey) == "location") external.location = store.copy(pair.text(entry::kValue));
    if (pair.text(entry::kKey) != "offset") continue;
    external.offset = 0;
    for (const char digit : pair.text(entry::kValue)) {
      require(digit >= '0' && digit <= '9' && external.offset < uint64_t{1} << 58,
              "an offset of external data is not a number");
      external.offset = 10 * external.offset + (digit - '0');
    }
  }
  return external;
}

std::span<const Dimension> read_shape(Bytes bytes, Store& store) {
  const Message message(bytes);
  const std::span<Dimension> dimensions = store.array<Dimension>(message.count(shape::kDimensions));
  Dimension* next = dimensions.data();
  for (const Bytes item : message.all(shape::kDimensions)) {
    const Message one(item);
    *next++ = {
        one.has(dimension::kSize) ? one.number(dimension::kSize) : -1, store.copy(one.text(dimension::kName)),
        one.has(dimension::kDenotation) ? store.copy(one.text(dimension::kDenotation)).data() : nullptr};
  }
  return dimensions;
}

template <class T>
Bytes bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const uint8_t*>(items.data()), items.size_bytes()};
}

// The member of that name can throw.
bool starts_with(std::string_view name, const char* prefix) {
  return std::strncmp(name.data(), prefix, std::strlen(prefix)) == 0;
}

}  // namespace

const Tensor& read_tensor(Bytes bytes, Store& store) {
  const Message message(bytes);
  Tensor& result = store.make<Tensor>();
  result.name = store.copy(message.text(tensor::kName));
  result.type = element_type(message.number(tensor::kElement));
  result.dims = read_numbers<int64_t>(message, tensor::kDims, store);
  if (message.number(tensor::kLocation) == tensor::kExternalLocation) {
    require_extra<Extra::kExternalWeights>();
    result.encoding = Tensor::Encoding::kExternal;
    result.external = read_external(message, store);
  } else if (result.type == kString) {
    use_extra<Extra::kStrings>(store.extras);
    result.encoding = Tensor::Encoding::kStrings;
    const auto strings = store.array<std::string_view>(message.count(tensor::kStrings));
    std::string_view* next = strings.data();
    for (const Bytes item : message.all(tensor::kStrings)) *next++ = as_text(item);
    result.strings = strings;
  } else if (message.has(tensor::kRaw)) {
    result.bytes = message.bytes(tensor::kRaw);
  } else {
    result.encoding = Tensor::Encoding::kMessage;
    result.bytes = bytes;
  }
  return result;
}

const Tensor& read_sparse_tensor(Bytes bytes, Store& store) {
  require_extra<Extra::kSparseWeights>();
  const Message message(bytes);
  Tensor& result = store.make<Tensor>();
  result.encoding = Tensor::Encoding::kSparse;
  result.values = &read_tensor(message.bytes(sparse_tensor::kValues), store);
  result.indices = &read_tensor(message.bytes(sparse_tensor::kIndices), store);
  result.name = result.values->name;
  result.type = result.values->type;
  result.dims = read_numbers<int64_t>(message, sparse_tensor::kDims, store);
  return result;
}

const Type* read_type(Bytes bytes, Store& store) {
  static constexpr uint8_t kFieldOfKind[] = {type::kTensor, type::kSparseTensor, type::kSequence,
                                             type::kMap,    type::kOptional,     type::kOpaque};
  const Type* outermost = nullptr;
  const Type** link = &outermost;
  for (int depth = 0;; ++depth) {
    const Message choice(bytes);
    size_t kind = 0;
    while (kind < sizeof kFieldOfKind && !choice.has(kFieldOfKind[kind])) ++kind;
    if (kind == sizeof kFieldOfKind) return outermost;
    require(depth <= kMaxNesting, "over the limit: a type nests more than 64 deep");
    if (kind != 0) use_extra<Extra::kContainers>(store.extras);

    const Message message(choice.bytes(kFieldOfKind[kind]));
    Type& result = store.make<Type>();
    result.kind = static_cast<Type::Kind>(kind);
    *link = &result;
    link = &result.inner;
    switch (result.kind) {
      case Type::Kind::kTensor:
      case Type::Kind::kSparseTensor:
        result.element = element_type(message.number(tensor_type::kElement));
        result.has_newer_element = message.number(tensor_type::kElement) >= kElementTypeCount;
        result.has_shape = message.has(tensor_type::kShape);
        result.shape = read_shape(message.bytes(tensor_type::kShape), store);
        return outermost;
      case Type::Kind::kOpaque:
        result.opaque_domain = store.copy(message.text(opaque_type::kDomain));
        result.opaque_name = store.copy(message.text(opaque_type::kName));
        return outermost;
      case Type::Kind::kMap:
        result.element = element_type(message.number(map_type::kKey));
        bytes = message.bytes(map_type::kValue);
        break;
      default: bytes = message.bytes(container_type::kItem);
    }
  }
}

void read_attribute_value(const Message& message, Attribute& result, Store& store) {
  // Writers that use proto3 leave out a zero or an empty string, and give only its kind.
  const int64_t kind = message.number(attribute::kKind);
  result.kind = static_cast<int>(kind);
  const auto single = [&](int field, attribute::Kind its_kind) {
    return kind == its_kind || (kind == 0 && message.has(field));
  };
  if (single(attribute::kFloat, attribute::kFloatKind)) {
    result.floats = store.one(std::bit_cast<float>(static_cast<uint32_t>(message.number(attribute::kFloat))));
  } else if (single(attribute::kInt, attribute::kIntKind)) {
    result.ints = store.one(message.number(attribute::kInt));
  } else if (single(attribute::kString, attribute::kStringKind)) {
    result.strings = store.one(store.copy(message.text(attribute::kString)));
  } else {
    result.floats = read_numbers<float>(message, attribute::kFloats, store);
    result.ints = read_numbers<int64_t>(message, attribute::kInts, store);
    const auto strings = store.array<std::string_view>(message.count(attribute::kStrings));
    std::string_view* next = strings.data();
    for (const Bytes item : message.all(attribute::kStrings)) *next++ = store.copy(as_text(item));
    result.strings = strings;
  }
  if (message.has(attribute::kTensor)) result.tensor = &read_tensor(message.bytes(attribute::kTensor), store);
  if (message.has(attribute::kSparseTensor)) {
    result.tensor = &read_sparse_tensor(message.bytes(attribute::kSparseTensor), store);
  }
  if (message.has(attribute::kType)) result.type = read_type(message.bytes(attribute::kType), store);
}

const Tensor& constant_of(const Node& node, Store& store) {
  require(node.attributes.size() == 1 && node.outputs.size() == 1,
          "a Constant needs one value and one output");
  const Attribute& value = node.attributes[0];
  if (value.tensor != nullptr) return *value.tensor;

  use_extra<Extra::kPlainConstants>(store.extras);
  Tensor& result = store.make<Tensor>();
  result.name = node.name;
  size_t count = 0;
  if (starts_with(value.name, "value_float")) {
    result.type = kFloat;
    result.bytes = bytes_of(value.floats);
    count = value.floats.size();
  } else if (starts_with(value.name, "value_int")) {
    result.type = kInt64;
    result.bytes = bytes_of(value.ints);
    count = value.ints.size();
  } else {
    require(starts_with(value.name, "value_string"), "a Constant has no value");
    result.type = kString;
    result.encoding = Tensor::Encoding::kStrings;
    result.strings = value.strings;
    count = value.strings.size();
  }
  if (value.name.back() == 's') result.dims = store.one(static_cast<int64_t>(count));
  return result;
}

}  // namespace opkiln::model::onnx
