#include "server/usage/usage.h"

#include <algorithm>

#include "server/usage/text.h"

namespace opkiln {

const ValueType& argument_type(const UsageRow& row, bool output, size_t index) {
  const std::vector<ValueType>& types = output ? row.outputs : row.inputs;
  if (index < types.size()) return types[index];
  return row.origin == Origin::kNode || row.origin == Origin::kPattern ? kAbsentType : kAnyType;
}

std::vector<std::string> texts(std::span<const ValueType> types) {
  std::vector<std::string> result;
  result.reserve(types.size());
  for (const ValueType& type : types) result.push_back(type.text());
  return result;
}

std::string qualified_name(std::string_view domain, std::string_view op) {
  return domain == model::kOnnxDomain ? std::string(op) : concat(domain, ":", op);
}

std::string describe_node(const UsageRow& row) {
  std::vector<ValueType> types;
  for (const ValueType& type : row.inputs) {
    if (!type.is_absent() && types.size() < 4 && std::ranges::find(types, type) == types.end())
      types.push_back(type);
  }
  std::string text = concat(qualified_name(row.domain, row.op), "-", row.version);
  if (!types.empty()) text += " on " + joined(texts(types));
  if (!row.outputs.empty() && row.outputs[0].is_known() &&
      std::ranges::find(types, row.outputs[0]) == types.end()) {
    text += " to " + row.outputs[0].text();
  }
  return row.node_names.empty() ? text : concat("node '", row.node_names[0], "' (", text, ")");
}

}  // namespace opkiln
