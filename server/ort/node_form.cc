#include "server/ort/node_form.h"

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

using Fault = std::optional<std::string>;

// "NAME:KIND", in a row as in a schema, where '!' after it means that it is required.
struct Attribute {
  explicit Attribute(std::string_view text) : is_required(text.ends_with('!')) {
    text.remove_suffix(is_required ? 1 : 0);
    name = text.substr(0, text.rfind(':'));
    kind = parse_int(text.substr(text.rfind(':') + 1)).value_or(0);
  }

  std::string_view name;
  int kind = 0;
  bool is_required;
};

std::string_view describe_kind(int kind) {
  // In the order of ONNX's AttributeType.
  static constexpr std::array kKinds{"of no type",
                                     "a float",
                                     "an integer",
                                     "a string",
                                     "a tensor",
                                     "a graph",
                                     "a list of floats",
                                     "a list of integers",
                                     "a list of strings",
                                     "a list of tensors",
                                     "a list of graphs",
                                     "a sparse tensor",
                                     "a list of sparse tensors",
                                     "a type",
                                     "a list of types"};
  return kKinds.at(kind > 0 && kind < std::ssize(kKinds) ? kind : 0);
}

// `arity` is "LEAST,MOST,INDEX...", with '*' for no most, and the indexes of those that cannot be left empty.
Fault fault_of_arguments(std::string_view arity, std::span<const ValueType> given, std::string_view noun) {
  const std::vector<std::string_view> numbers = pieces(arity, ',');
  const int least = parse_int(numbers[0]).value(), most = parse_int(numbers[1]).value_or(INT_MAX);
  const int64_t count = std::ssize(given);
  if (count < least || count > most) {
    const char* bound = least == most ? "" : count < least ? "at least " : "at most ";
    return concat("it must have ", bound, counted(count < least ? least : most, noun), ", not ", count);
  }
  for (const std::string_view number : std::span(numbers).subspan(2)) {
    if (const int index = parse_int(number).value(); index < count && given[index].is_absent())
      return concat("its ", noun, " ", index, " cannot be left out");
  }
  return std::nullopt;
}

// `words` are the schema's attributes, and then "*" if it lets others pass.
Fault fault_of_attributes(std::span<const std::string_view> words, std::span<const std::string> texts) {
  const bool takes_others = !words.empty() && words.back() == "*";
  const std::vector<Attribute> known(words.begin(), words.end() - (takes_others ? 1 : 0));
  const std::vector<Attribute> given(texts.begin(), texts.end());
  for (const Attribute& attribute : given) {
    const auto own = std::ranges::find(known, attribute.name, &Attribute::name);
    if (own == known.end()) {
      if (takes_others || attribute.name.starts_with("__")) continue;
      return concat("that version of the operator has no attribute '", attribute.name, "'");
    }
    if (own->kind != attribute.kind) {
      return concat("its attribute '", own->name, "' must be ", describe_kind(own->kind), ", and is ",
                    describe_kind(attribute.kind));
    }
  }
  for (const Attribute& attribute : known) {
    if (attribute.is_required && std::ranges::count(given, attribute.name, &Attribute::name) == 0)
      return concat("it lacks the attribute '", attribute.name, "'");
  }
  return std::nullopt;
}

// `form` is "INPUTS OUTPUTS ATTRIBUTE...", or "deprecated".
Fault fault_of(std::string_view form, const UsageRow& row) {
  if (form.empty()) return std::nullopt;
  if (form == "deprecated") return "the operator has been removed from that opset";
  const std::vector<std::string_view> words = pieces(form, ' ');
  if (Fault fault = fault_of_attributes(std::span(words).subspan(2), row.attributes)) return fault;
  if (Fault fault = fault_of_arguments(words[0], row.inputs, "input")) return fault;
  return fault_of_arguments(words[1], row.outputs, "output");
}

}  // namespace

std::optional<std::string> fault_of_form(const Runtime& runtime, const UsageRow& row) {
  return fault_of(runtime.form_of(row), row);
}

bool is_unusual(const UsageRow& row) {
  std::string_view judged;
  return std::ranges::any_of(Runtime::all(), [&](const Runtime& runtime) {
    const std::string_view form = runtime.form_of(row);
    return std::exchange(judged, form) != form && fault_of(form, row).has_value();
  });
}

}  // namespace opkiln::ort
