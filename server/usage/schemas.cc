#include "server/usage/schemas.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "server/usage/text.h"

namespace opkiln {
namespace {

// A line is "DOMAIN OP VERSION,... INPUT... > OUTPUT...". An argument is "VARIABLE", "VARIABLE=ONLY_TYPE" or
// "=TYPE", followed by '*' if it repeats with one type or '+' if it repeats with any.
constexpr std::string_view kTable =
#include "server/usage/schemas.inc"
    ;

Formal parse_formal(std::string_view word, Schema& schema) {
  Formal formal;
  if (word.ends_with('*') || word.ends_with('+')) {
    formal.repeats = word.ends_with('*') ? Formal::Repeats::kWithOneType : Formal::Repeats::kWithAnyTypes;
    word.remove_suffix(1);
  }
  const std::string_view variable = word.substr(0, word.find('='));
  if (variable != word) formal.literal = ValueType::parse(word.substr(variable.size() + 1));
  if (!variable.empty()) {
    formal.variable =
        static_cast<int>(std::ranges::find(schema.variables, variable) - schema.variables.begin());
    if (formal.variable == std::ssize(schema.variables)) schema.variables.push_back(variable);
    if (schema.variables.size() > Bindings::kMostVariables) throw std::logic_error("too many type variables");
  }
  return formal;
}

struct Catalog {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Schema>> by_op_and_domain;
  std::map<std::string_view, int> newest;
  std::vector<std::string> names, domains;

  Catalog() {
    for (const std::string_view line : pieces(kTable, '\n')) add(pieces(line, ' '));
    for (auto& [key, versions] : by_op_and_domain) {
      std::ranges::sort(versions, {}, &Schema::since_version);
      if (names.empty() || names.back() != key.first) names.emplace_back(key.first);
    }
    for (const auto& [domain, opset] : newest) domains.emplace_back(domain);
  }

  void add(const std::vector<std::string_view>& words) {
    Schema schema{.domain = words[0], .op = words[1]};
    std::vector<Formal>* side = &schema.inputs;
    for (const std::string_view word : std::span(words).subspan(3)) {
      if (word == ">") {
        side = &schema.outputs;
      } else {
        side->push_back(parse_formal(word, schema));
      }
    }
    for (const std::string_view version : pieces(words[2], ',')) {
      schema.since_version = parse_int(version).value_or(0);
      by_op_and_domain[{schema.op, schema.domain}].push_back(schema);
      newest[schema.domain] = std::max(newest[schema.domain], schema.since_version);
    }
  }
};

const Catalog& catalog() {
  static const Catalog parsed;
  return parsed;
}

}  // namespace

Formal Schema::formal(bool output, size_t index) const {
  const std::vector<Formal>& side = output ? outputs : inputs;
  if (side.empty()) return {};
  const Formal& found = side[std::min(index, side.size() - 1)];
  if (found.repeats == Formal::Repeats::kWithAnyTypes) return {.literal = found.literal};
  return index < side.size() || found.repeats == Formal::Repeats::kWithOneType ? found : Formal{};
}

std::span<const Schema> schemas_of(std::string_view domain, std::string_view op) {
  const auto found = catalog().by_op_and_domain.find({op, domain});
  if (found == catalog().by_op_and_domain.end()) return {};
  return found->second;
}

const Schema* find_schema(std::string_view domain, std::string_view op, int opset) {
  const Schema* found = nullptr;
  for (const Schema& schema : schemas_of(domain, op)) {
    if (schema.since_version <= opset) found = &schema;
  }
  return found;
}

int newest_opset(std::string_view domain) {
  const auto found = catalog().newest.find(domain);
  return found != catalog().newest.end() ? found->second : 0;
}

const std::vector<std::string>& known_operator_names() { return catalog().names; }
const std::vector<std::string>& known_domains() { return catalog().domains; }

void Bindings::bind(bool output, size_t index, const ValueType& type) {
  const int variable = schema_.formal(output, index).variable;
  if (variable >= 0 && !type.is_absent() && !types_[variable].is_known()) types_[variable] = type;
}

ValueType Bindings::type_of(bool output, size_t index) const {
  const Formal formal = schema_.formal(output, index);
  if (!formal.literal.is_absent()) return formal.literal;
  return formal.variable >= 0 && !types_[formal.variable].is_absent() ? types_[formal.variable] : kAnyType;
}

ValueType Bindings::substitute(std::string_view name) const {
  const auto found = std::ranges::find(schema_.variables, name);
  return found != schema_.variables.end() ? types_[found - schema_.variables.begin()]
                                          : ValueType::parse(name);
}

}  // namespace opkiln
