#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "client/outline/outline.h"
#include "client/outline/rules.h"
#include "model/onnx_fields.h"
#include "support/outline.h"

namespace opkiln::client {
namespace {

using namespace opkiln::model::onnx;
namespace top = opkiln::model::onnx::model;

// A little more than the server takes, so that it is the server that names the limit.
constexpr int kMostNesting = 100;

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

struct Field {
  uint64_t number = 0;
  std::string_view whole, content;  // With and without the tag and the length.

  bool is_any_of(std::initializer_list<uint64_t> numbers) const {
    return std::ranges::count(numbers, number) != 0;
  }
};

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) throw NoModel();
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(bytes, 1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw NoModel();
}

class Message {
 public:
  explicit Message(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view start = bytes;
      const uint64_t tag = take_varint(bytes);
      const std::string_view content = take_content(bytes, tag & 7);
      fields_.push_back({tag >> 3, start.substr(0, start.size() - bytes.size()), content});
    }
  }

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }

  size_t count(uint64_t number) const { return std::ranges::count(fields_, number, &Field::number); }

  std::string_view text(uint64_t number) const {
    const auto last = std::ranges::find(fields_.rbegin(), fields_.rend(), number, &Field::number);
    return last != fields_.rend() ? last->content : "";
  }

  uint64_t varint(uint64_t number) const {
    std::string_view bytes = text(number);
    return bytes.empty() ? 0 : take_varint(bytes);
  }

  // Packed or not.
  template <class Visit>
  void for_each_varint(uint64_t number, Visit visit) const {
    for (Field field : fields_) {
      while (field.number == number && !field.content.empty()) visit(take_varint(field.content));
    }
  }

  size_t bytes_of(std::initializer_list<uint64_t> numbers) const {
    size_t bytes = 0;
    for (const Field& field : fields_) bytes += field.is_any_of(numbers) ? field.content.size() : 0;
    return bytes;
  }

  // Those fields as they are.
  std::string only(std::initializer_list<uint64_t> numbers) const {
    std::string out;
    for (const Field& field : fields_) out += field.is_any_of(numbers) ? field.whole : "";
    return out;
  }

 private:
  static std::string_view take_content(std::string_view& bytes, uint64_t wire_type) {
    if (wire_type == kBytes) return take(bytes, take_varint(bytes));
    if (wire_type == kFixed32 || wire_type == kFixed64) return take(bytes, wire_type == kFixed32 ? 4 : 8);
    if (wire_type != kVarint) throw NoModel();
    std::string_view rest = bytes;
    take_varint(rest);
    return take(bytes, bytes.size() - rest.size());
  }

  std::vector<Field> fields_;
};

std::string varint(uint64_t value) {
  uint8_t bytes[10];
  return {bytes, google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, bytes)};
}

std::string field_of(uint64_t number, std::string_view content) {
  return (varint(number << 3 | kBytes) + varint(content.size())).append(content);
}

// Each occurrence of the fields, as `rewrite` makes it.
template <class Rewrite>
std::string each(const Message& message, std::initializer_list<uint64_t> numbers, Rewrite rewrite) {
  std::string out;
  for (const Field& field : message) {
    if (field.is_any_of(numbers)) out += field_of(field.number, rewrite(field.content));
  }
  return out;
}

std::string tensor_of(std::string_view bytes, Place place) {
  using namespace tensor;
  const std::initializer_list<uint64_t> elements = {kFloats, kInt32s,  kStrings, kInt64s,
                                                    kRaw,    kDoubles, kUint64s};
  const Message message(bytes);
  const std::string head = message.only({kDims, kElement, kName});
  if (message.varint(kLocation) == kExternalLocation) return head + message.only({kExternalData, kLocation});
  uint64_t count = 1;
  message.for_each_varint(kDims, [&](uint64_t size) { count = times(count, size); });
  if (place.keeps_tensor(static_cast<ElementType>(message.varint(kElement)), count,
                         message.bytes_of(elements)))
    return head + message.only(elements);
  const std::string offset =
      field_of(entry::kKey, "offset") + field_of(entry::kValue, std::to_string(kWithheldOffset));
  return head + field_of(kExternalData, offset) + varint(kLocation << 3 | kVarint) +
         varint(kExternalLocation);
}

std::string sparse_tensor_of(std::string_view bytes) {
  using namespace sparse_tensor;
  const Message message(bytes);
  return message.only({kDims}) +
         each(message, {kValues, kIndices}, [](auto it) { return tensor_of(it, {}); });
}

std::string graph_of(std::string_view bytes, int depth);

std::string attribute_of(std::string_view bytes, std::string_view domain, int depth) {
  using namespace attribute;
  const Message message(bytes);
  const Place place{domain, message.text(kName)};
  const size_t floats = message.bytes_of({kFloats}) / sizeof(float);
  size_t ints = 0;
  message.for_each_varint(kInts, [&](uint64_t) { ++ints; });
  const bool keeps_strings = place.keeps_strings(message.count(kStrings));
  const auto zeros = [](uint64_t number, size_t count) { return field_of(number, std::string(count, '\0')); };
  return message.only({kName, attribute::kFloat, kInt, kType, kKind, kReference}) +
         (place.keeps_floats(floats) ? message.only({kFloats}) : zeros(kFloats, floats * sizeof(float))) +
         (place.keeps_ints(ints) ? message.only({kInts}) : zeros(kInts, ints)) +
         each(message, {attribute::kString}, Place::kept_of) +
         each(message, {kStrings}, [&](auto it) { return keeps_strings ? Place::kept_of(it) : ""; }) +
         each(message, {kTensor}, [&](auto it) { return tensor_of(it, place); }) +
         each(message, {kSparseTensor}, sparse_tensor_of) +
         each(message, {kGraph, kGraphs}, [&](auto it) { return graph_of(it, depth + 1); });
}

std::string node_of(std::string_view bytes, int depth) {
  using namespace node;
  const Message message(bytes);
  return message.only({kInputs, kOutputs, kName, kOp, kDomain, kOverload}) +
         each(message, {kAttributes},
              [&](auto it) { return attribute_of(it, message.text(kDomain), depth); });
}

std::string graph_of(std::string_view bytes, int depth) {
  using namespace graph;
  if (depth > kMostNesting) throw std::runtime_error("over the limit: its subgraphs nest too deep");
  const Message message(bytes);
  return each(message, {kNodes}, [&](auto it) { return node_of(it, depth); }) +
         each(message, {kInitializers}, [](auto it) { return tensor_of(it, {}); }) +
         each(message, {kSparseInitializers}, sparse_tensor_of) +
         each(message, {kInputs, kOutputs, kValueInfo}, [](auto it) {
           return Message(it).only({value_info::kName, value_info::kType});
         });
}

std::string function_of(std::string_view bytes) {
  using namespace function;
  const Message message(bytes);
  return message.only({kName, kInputs, kOutputs, kOpsets, kDomain, kOverload}) +
         each(message, {kNodes}, [](auto it) { return node_of(it, 0); }) +
         each(message, {kDefaults}, [](auto it) { return attribute_of(it, "", 0); });
}

}  // namespace

std::string onnx_without_weights(std::string_view file) {
  const Message message(file);
  if (message.count(top::kGraph) == 0) throw NoModel();
  return message.only({top::kIrVersion, top::kOpsets}) +
         each(message, {top::kGraph}, [](auto it) { return graph_of(it, 0); }) +
         each(message, {top::kFunctions}, function_of);
}

}  // namespace opkiln::client
