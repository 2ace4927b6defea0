// Writes small .onnx and .ort files, valid or not, for tests and benchmarks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ort_generated.h"
#include "server/usage/text.h"
#include "types/element_type.h"

namespace opkiln::writer {

// Each of these gives serialized protobuf fields, so that `+` puts a message together.

inline std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes += static_cast<char>(value);
}

inline std::string number(int id, int64_t value) { return varint(id << 3) + varint(value); }

inline std::string field(int id, std::string_view bytes) {
  return concat(varint(id << 3 | 2), varint(bytes.size()), bytes);
}

// Names are separated by spaces; "-" is an absent one.
inline std::string names(int id, std::string_view list) {
  std::string bytes;
  for (const std::string_view name : pieces(list, ' ')) bytes += field(id, name == "-" ? "" : name);
  return bytes;
}

inline std::string attribute(std::string_view name, const std::string& value) {
  return field(5, field(1, name) + value);
}
inline std::string integer(std::string_view name, int64_t value) {
  return attribute(name, number(3, value) + number(20, 2));
}
inline std::string subgraph(std::string_view name, const std::string& graph) {
  return attribute(name, field(6, graph) + number(20, 5));
}

// `op` may start with "DOMAIN:". A function holds its nodes in field 7.
inline std::string node(std::string_view op, std::string_view inputs, std::string_view outputs,
                        const std::string& rest = "", int id = 1) {
  const size_t colon = op.find(':');
  const std::string domain = colon != std::string_view::npos ? field(7, op.substr(0, colon)) : "";
  return field(id, names(1, inputs) + names(2, outputs) + field(4, op.substr(colon + 1)) + domain + rest);
}

inline std::string step(std::string_view op, std::string_view inputs, std::string_view outputs,
                        const std::string& rest = "") {
  return node(op, inputs, outputs, rest, 7);
}

inline std::string tensor_type(ElementType element) { return field(1, number(1, static_cast<int>(element))); }
inline std::string typed_input(std::string_view name, const std::string& type) {
  return field(11, field(1, name) + field(2, type));
}
inline std::string input(std::string_view name, ElementType element = kFloat) {
  return typed_input(name, tensor_type(element));
}
inline std::string output(std::string_view name) { return field(12, field(1, name)); }

inline std::string tensor(std::string_view name, ElementType element, int64_t size, const std::string& data) {
  return number(1, size) + number(2, static_cast<int>(element)) + field(8, name) + data;
}

// In the domain "local".
inline std::string function(std::string_view name, std::string_view inputs, std::string_view outputs,
                            const std::string& steps) {
  return field(25, field(1, name) + field(10, "local") + names(4, inputs) + names(5, outputs) + steps);
}

inline std::string onnx_file(const std::string& graph, int opset = 17) {
  return number(1, 10) + field(7, graph) + field(8, number(2, opset));
}

// A chain of nodes of one operator on float, stored last to first.
inline std::string ort_chain(const char* op, int version, size_t length, const char* format = "6",
                             const std::vector<std::string>& produced_op_ids = {}, int64_t opset = 14) {
  namespace fbs = model::fbs;
  using flatbuffers::Offset;
  flatbuffers::FlatBufferBuilder builder;
  const auto list = [&builder](const std::vector<std::string>& texts) {
    return Offset<flatbuffers::Vector<uint32_t>>(builder.CreateVectorOfStrings(texts).o);
  };
  const auto name = [](size_t index) { return concat("value", index); };
  std::vector<Offset<fbs::Node>> nodes;
  std::vector<Offset<fbs::ValueInfo>> values;
  for (size_t i = length + 1; i-- > 0;) {
    const auto tensor = fbs::CreateTensorType(builder, static_cast<int>(kFloat));
    const auto type = fbs::CreateTypeInfo(builder, fbs::TypeChoice::TensorType, tensor.Union());
    values.push_back(fbs::CreateValueInfo(builder, builder.CreateString(name(i)), type));
    if (i == 0) break;
    nodes.push_back(fbs::CreateNode(builder, 0, 0, version, builder.CreateSharedString(op),
                                    list({name(i - 1)}), list({name(i)})));
  }
  const std::vector records{fbs::CreateOptimizationRecord(builder, list(produced_op_ids))};
  const std::vector optimizers{fbs::CreateOptimizerDirect(builder, &records)};
  const auto saved = fbs::CreateRuntimeOptimizationsDirect(builder, &optimizers);
  const auto graph = fbs::CreateGraph(builder, 0, builder.CreateVector(values), builder.CreateVector(nodes),
                                      list({name(0)}), list({name(length)}), 0, saved);
  const std::vector opsets{fbs::CreateOpsetDirect(builder, "", opset)};
  const auto model = fbs::CreateModelDirect(builder, &opsets, graph);
  fbs::FinishSessionBuffer(builder, fbs::CreateSession(builder, builder.CreateString(format), model));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace opkiln::writer
