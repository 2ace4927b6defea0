#include "server/usage/value_type.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "server/usage/text.h"

namespace opkiln {
namespace {

const std::array<std::string_view, kElementTypeCount>& element_names() {
  static const auto names = [] {
    std::array<std::string_view, kElementTypeCount> all{"*"};
    for (const ElementType type : kAllTypes) all[static_cast<size_t>(type)] = name_of(type);
    return all;
  }();
  return names;
}

ElementType parse_element(std::string_view text) {
  return element_type(std::ranges::find(element_names(), text) - element_names().begin());
}

}  // namespace

struct ValueType::Nested {
  ValueType content;
  std::string name;  // Of an opaque type, after its domain and a comma.
};

ValueType::ValueType(Kind kind, ElementType element, ValueType content, std::string name)
    : kind_(kind),
      element_(element),
      nested_(std::make_shared<Nested>(std::move(content), std::move(name))) {}

ValueType ValueType::sequence_of(ValueType item) { return {Kind::kSequence, kUndefined, std::move(item)}; }
ValueType ValueType::map_of(ElementType key, ValueType value) { return {Kind::kMap, key, std::move(value)}; }
ValueType ValueType::optional_of(ValueType content) {
  return {Kind::kOptional, kUndefined, std::move(content)};
}

ValueType ValueType::declared(const model::Type* type) {
  using Declared = model::Type::Kind;
  if (type == nullptr) return kAnyType;
  switch (type->kind) {
    case Declared::kTensor: break;
    case Declared::kSparseTensor: return {Kind::kSparse, kUndefined, type->element};
    case Declared::kSequence: return sequence_of(declared(type->inner));
    case Declared::kMap: return map_of(type->element, declared(type->inner));
    case Declared::kOptional: return optional_of(declared(type->inner));
    case Declared::kOpaque:
      return {
          Kind::kOpaque, kUndefined, {}, concat(shown(type->opaque_domain), ",", shown(type->opaque_name))};
  }
  return type->element;
}

std::string ValueType::text() const {
  const std::string_view element = element_names()[static_cast<size_t>(element_)];
  switch (kind_) {
    case Kind::kAbsent: return "";
    case Kind::kAny:
    case Kind::kTensor: break;
    case Kind::kSparse: return concat("sparse(", nested_->content.text(), ")");
    case Kind::kSequence: return concat("seq(", nested_->content.text(), ")");
    case Kind::kMap: return concat("map(", element, ",", nested_->content.text(), ")");
    case Kind::kOptional: return concat("optional(", nested_->content.text(), ")");
    case Kind::kOpaque: return concat("opaque(", nested_->name, ")");
  }
  return std::string(element);
}

ValueType ValueType::parse(std::string_view text) {
  if (text.empty()) return kAbsentType;
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return parse_element(text);
  const std::string_view kind = text.substr(0, open), inside = text.substr(open + 1, text.size() - open - 2);
  if (kind == "seq") return sequence_of(parse(inside));
  if (kind == "optional") return optional_of(parse(inside));
  if (kind == "sparse") return {Kind::kSparse, kUndefined, parse_element(inside)};
  if (kind == "opaque") return {Kind::kOpaque, kUndefined, {}, std::string(inside)};
  const size_t comma = inside.find(',');
  if (kind != "map" || comma == std::string_view::npos) return kAnyType;
  return map_of(parse_element(inside.substr(0, comma)), parse(inside.substr(comma + 1)));
}

bool ValueType::is_known_container() const {
  if (nested_ == nullptr || (kind_ == Kind::kMap && element_ == kUndefined)) return false;
  return kind_ == Kind::kOpaque || nested_->content.is_known();
}

const ValueType& ValueType::unwrapped(Kind container) const {
  return kind_ == container && nested_ != nullptr ? nested_->content : *this;
}

const ValueType& ValueType::held() const {
  return kind_ == Kind::kSequence || kind_ == Kind::kOptional ? nested_->content.held() : *this;
}

TypeSet ValueType::elements() const {
  return (element_ & kAllTypes) | (nested_ != nullptr ? nested_->content.elements() : TypeSet());
}

std::strong_ordering ValueType::operator<=>(const ValueType& other) const {
  const auto order = std::tie(kind_, element_) <=> std::tie(other.kind_, other.element_);
  if (order != 0 || nested_ == other.nested_) return order;
  return std::tie(nested_->content, nested_->name) <=> std::tie(other.nested_->content, other.nested_->name);
}

}  // namespace opkiln
