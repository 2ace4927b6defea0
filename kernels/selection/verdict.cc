#include "selection/verdict.h"

#include <cstdio>

#include "base/extras.h"
#include "base/failure.h"
#include "model/tensor_data.h"
#include "model/terms.h"
#include "types/stored.h"

namespace opkiln {
namespace {

using model::take_until;
using model::Term;

constexpr char kNewerType[] = "a type of 6 bits, or an unknown one";

std::string_view after(std::string_view text, char separator) {
  take_until(text, separator);
  return text;
}

bool is_kind(std::string_view word) {
  return Term{.values = "flag|int|ints|float|floats|string|strings|tensor|graph|type"}.position_of(word) >= 0;
}

// A single number or string is a list of one, and "ints" is "int" of any length.
bool is_of_kind(const model::Attribute& attribute, std::string_view kind) {
  const size_t count = attribute.ints.size() + attribute.floats.size() + attribute.strings.size();
  const bool is_list = kind.ends_with('s');
  if (is_list) kind.remove_suffix(1);
  if (attribute.tensor != nullptr) return kind == "tensor";
  if (attribute.graph != nullptr) return kind == "graph";
  if (attribute.type != nullptr) return kind == "type";
  if (count != 1 && !is_list) return false;
  if (kind == "flag") return !attribute.ints.empty() && (attribute.ints[0] & ~1) == 0;
  return (kind == "int" && attribute.ints.size() == count) ||
         (kind == "float" && attribute.floats.size() == count) ||
         (kind == "string" && attribute.strings.size() == count);
}

}  // namespace

Known known_of(const model::Value& value) {
  Known known = {.constant = value.initializer};
  const auto add_axis = [&known](int64_t size) {
    ++known.rank;
    if (size < 0 || known.count < 0 || __builtin_mul_overflow(known.count, size, &known.count))
      known.count = -1;
  };
  if (value.initializer != nullptr) {
    known = {value.initializer->type, 0, 1, value.initializer};
    for (const int64_t size : value.initializer->dims) add_axis(size);
  } else if (const model::Type* type = value.type;
             type != nullptr && type->kind == model::Type::Kind::kTensor) {
    known = {type->element, type->has_shape ? 0 : -1, type->has_shape ? 1 : -1};
    for (const model::Dimension& axis : type->shape) add_axis(axis.size);
  }
  return known;
}

void judge_value(const Known& value) {
  if (value.rank > kMaxRank) fail("%d axes, as tensors have at most %d", value.rank, kMaxRank);
  require(value.constant == nullptr || value.type != kUndefined, kNewerType);
  if (value.type != kUndefined && !kStorable.contains(value.type)) fail("type %s", name_of(value.type));
  if (stored_as(value.type) != value.type) require_extra(Extra::kNarrowTypes);
}

int judge_border_type(const model::Type* type) {
  using enum model::Type::Kind;
  if (type == nullptr || type->kind == kTensor) {
    require(type == nullptr || !type->has_newer_element, kNewerType);
    judge_value(known_of({.type = type}));
    return 0;
  }
  require(type->kind != kSparseTensor && type->kind != kOpaque, "a sparse or opaque type");
  const bool holds_holders = judge_border_type(type->inner) != 0;
  require(type->kind != kMap || !holds_holders, "a map of more than single elements");
  return 1;
}

Verdict::Verdict(const model::Node& node, std::string_view text, FunctionRef<Known(model::ValueId)> known,
                 Arena& scratch)
    : node(node), attributes(node, after(text, ';')), understood_(text), known_(known), scratch_(scratch) {
  outputs_ = take_until(understood_, ';');
  inputs_ = take_until(outputs_, '-');
  take_until(outputs_, ' ');
}

void Verdict::reach(Classifier classify) {
  check_places(node.inputs, inputs_, "input");
  check_places(node.outputs, outputs_, "output");
  for (const model::Attribute& attribute : node.attributes) check_attribute(attribute);
  for (std::string_view rest = understood_; !rest.empty();) {
    const Term term = Term::take(rest);
    bool is_given = !term.is_required;
    for (const model::Attribute& attribute : node.attributes) is_given |= attribute.name == term.name;
    if (!is_given) fail("no attribute %.*s", static_cast<int>(term.name.size()), term.name.data());
  }
  output_type(0);  // An attribute may name one that is refused.
  if (classify != nullptr) classify(*this);
}

void Verdict::check_places(std::span<const model::ValueId> ids, std::string_view terms, const char* kind) {
  const bool are_inputs = kind[0] == 'i';
  Term term;
  for (size_t i = 0; i < ids.size() || !terms.empty(); ++i) {
    if (!term.is_repeated) term = Term::take(terms);
    const auto refuse = [&](const char* how, const char* type = "") {
      fail("%s%s %zu%s%.*s%s", how, kind, i, term.name.empty() ? "" : ", ",
           static_cast<int>(term.name.size()), term.name.data(), type);
    };
    if (i >= ids.size() || ids[i] == model::kAbsent) {
      if (are_inputs && !term.is_optional && !term.name.empty()) refuse("no ");
      continue;
    }
    if (term.name.empty() || term.values == "none") refuse("");
    needs_revision(term.revision, term.name);
    const Known value = known_(ids[i]);
    judge_value(value);
    bool fits = !are_inputs || value.type == kUndefined || term.values.empty();
    ElementType wanted = kUndefined;
    for (std::string_view rules = term.values; !fits && !rules.empty();) {
      wanted = type_by(take_until(rules, '|'));
      fits = wanted == kUndefined || stored_as(wanted) == stored_as(value.type);
    }
    if (fits) continue;
    char types[64];
    std::snprintf(types, sizeof types, ", of type %s and not %s", name_of(value.type), name_of(wanted));
    refuse("", types);
  }
}

void Verdict::check_attribute(const model::Attribute& attribute) {
  // ONNX keeps the first kind of name for the notes of tools. The second was a hint about memory in opset 1.
  if (attribute.name.starts_with("__") || attribute.name == "consumed_inputs") return;
  char digits[24] = "";
  if (attribute.ints.size() == 1)
    std::snprintf(digits, sizeof digits, "%lld", static_cast<long long>(attribute.ints[0]));
  const char* value = attribute.strings.size() == 1 ? attribute.strings[0].data() : digits;
  for (std::string_view rest = understood_; !rest.empty();) {
    const Term term = Term::take(rest);
    if (term.name != attribute.name) continue;
    const bool is_listed = attribute.ints.size() + attribute.strings.size() == 1 &&
                           term.position_of(value) >= 0 &&
                           (term.values[0] <= '9') == attribute.strings.empty() && !is_kind(term.values);
    if (is_of_kind(attribute, term.values) || is_listed) return needs_revision(term.revision, term.text);
  }
  fail("the attribute %.80s%s%.80s", attribute.name.data(), *value != '\0' ? "=" : "", value);
}

// A rule is the number of an input, the name of a type, or that of an attribute which holds one.
ElementType Verdict::type_by(std::string_view rule) const {
  if (rule[0] <= '9') return input(rule[0] - '0').type;
  for (const model::Attribute& attribute : node.attributes) {
    if (attribute.name != rule) continue;
    if (attribute.tensor != nullptr) return attribute.tensor->type;
    require(attribute.ints[0] < kElementTypeCount, kNewerType);
    return element_type(attribute.ints[0]);
  }
  return element_type_named(rule);
}

ElementType Verdict::output_type(int index) const {
  Term term;
  for (std::string_view rest = outputs_; index-- >= 0 && !term.is_repeated;) term = Term::take(rest);
  for (std::string_view rules = term.values.empty() ? "0" : term.values; !rules.empty();) {
    const std::string_view rule = take_until(rules, '|');
    const ElementType type = type_by(rule);
    if (type != kUndefined || (rule[0] <= '9' && has_input(rule[0] - '0'))) return type;
  }
  return kUndefined;
}

bool Verdict::has_input(int index) const {
  return index < std::ssize(node.inputs) && node.inputs[index] != model::kAbsent;
}

bool Verdict::has_output(int index) const {
  return index < std::ssize(node.outputs) && node.outputs[index] != model::kAbsent;
}

Known Verdict::input(int index) const { return has_input(index) ? known_(node.inputs[index]) : Known{}; }

bool Verdict::may_be_alike(int first, int second) const {
  const ElementType a = input(first).type, b = input(second).type;
  return a == kUndefined || b == kUndefined || stored_as(a) == stored_as(b);
}

bool Verdict::is_zero(int index) const {
  const Known value = input(index);
  if (value.constant == nullptr || value.count != 1 || value.type == kString ||
      value.constant->encoding == model::Tensor::Encoding::kExternal) {
    return false;
  }
  for (const uint8_t byte : model::raw_data(*value.constant, scratch_)) {
    if (byte != 0) return false;
  }
  return true;
}

void Verdict::limit(int64_t number, int64_t most, const char* what) {
  require(number <= most, what);
  if (number < 0) doubt = what;
}

void Verdict::needs_revision(int number, std::string_view what) {
  if (number <= revision) return;
  revision = number;
  novelty = what;
}

}  // namespace opkiln
