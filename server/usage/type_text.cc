#include "server/usage/type_text.h"

#include <algorithm>
#include <array>

#include "server/usage/text.h"

namespace opkiln {
namespace {

const std::array<std::string_view, kElementTypeCount>& element_names() {
  static const auto names = [] {
    std::array<std::string_view, kElementTypeCount> all{kAnyType};
    for (const ElementType type : kAllTypes) all[static_cast<size_t>(type)] = name_of(type);
    return all;
  }();
  return names;
}

}  // namespace

std::string type_text(const model::Type* type) {
  using Kind = model::Type::Kind;
  if (type == nullptr) return std::string(kAnyType);
  switch (type->kind) {
    case Kind::kTensor: break;
    case Kind::kSparseTensor: return concat("sparse(", type_text(type->element), ")");
    case Kind::kSequence: return concat("seq(", type_text(type->inner), ")");
    case Kind::kMap: return concat("map(", type_text(type->element), ",", type_text(type->inner), ")");
    case Kind::kOptional: return concat("optional(", type_text(type->inner), ")");
    case Kind::kOpaque:
      return concat("opaque(", shown(type->opaque_domain), ",", shown(type->opaque_name), ")");
  }
  return std::string(type_text(type->element));
}

std::string_view type_text(ElementType element) { return element_names()[static_cast<size_t>(element)]; }

ElementType tensor_element(std::string_view text) {
  return element_type(std::ranges::find(element_names(), text) - element_names().begin());
}

std::string_view unwrapped(std::string_view text, std::string_view container) {
  if (!text.starts_with(container) || !text.ends_with(')')) return text;
  const size_t start = text.find(container == "map" ? ',' : '(') + 1;
  return text.substr(start, text.size() - start - 1);
}

std::string_view argument_type(const UsageRow& row, bool output, size_t index) {
  const std::vector<std::string>& types = output ? row.outputs : row.inputs;
  if (index < types.size()) return types[index];
  return row.origin == Origin::kNode ? kAbsentType : kAnyType;
}

std::string qualified_name(std::string_view domain, std::string_view op) {
  return domain == model::kOnnxDomain ? std::string(op) : concat(domain, ":", op);
}

std::string describe_node(const UsageRow& row) {
  std::vector<std::string_view> types;
  for (const std::string& type : row.inputs) {
    if (!type.empty() && types.size() < 4 && std::ranges::find(types, type) == types.end())
      types.push_back(type);
  }
  std::string text = concat(qualified_name(row.domain, row.op), "-", row.version);
  if (!types.empty()) text += " on " + joined(types);
  if (!row.outputs.empty() && is_known(row.outputs[0]) &&
      std::ranges::find(types, row.outputs[0]) == types.end()) {
    text += " to " + row.outputs[0];
  }
  return row.node_names.empty() ? text : concat("node '", row.node_names[0], "' (", text, ")");
}

}  // namespace opkiln
