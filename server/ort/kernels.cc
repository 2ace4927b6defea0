#include "server/ort/kernels.h"

#include <algorithm>
#include <climits>
#include <map>

#include "server/usage/schemas.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln::ort {
namespace {

// The first line is "RELEASE NEWEST_OPSET". The others are "DOMAIN OP FIRST LAST VARIABLE,... CHOICE...",
// where LAST is 0 for an open range, '!' marks a variable that names the registration, and a choice gives
// each variable a TypeSet in hexadecimal.
constexpr std::string_view kTable =
#include "server/ort/kernels.inc"
    ;

struct Kernels {
  VersionRange range;
  std::vector<std::string_view> variables, naming;
  std::vector<std::vector<TypeSet>> choices;
};

struct Registry {
  std::string_view release;
  int newest_opset = 0;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Kernels>> by_op_and_domain;

  Registry() {
    for (const std::string_view line : pieces(kTable, '\n')) {
      const std::vector<std::string_view> words = pieces(line, ' ');
      if (release.empty()) {
        release = words[0];
        newest_opset = parse_int(words[1]).value_or(0);
      } else {
        by_op_and_domain[{words[1], words[0]}].push_back(parse_kernels(words));
      }
    }
  }

  static Kernels parse_kernels(std::span<const std::string_view> words) {
    Kernels kernels{
        {parse_int(words[2]).value_or(0), words[3] == "0" ? INT_MAX : parse_int(words[3]).value_or(0)}};
    if (words.size() == 4) return kernels;
    for (const std::string_view marked : pieces(words[4], ',')) {
      kernels.variables.push_back(marked.substr(0, marked.find('!')));
      if (marked.ends_with('!')) kernels.naming.push_back(kernels.variables.back());
    }
    for (const std::string_view choice : words.subspan(5)) {
      std::vector<TypeSet>& sets = kernels.choices.emplace_back();
      for (const std::string_view bits : pieces(choice, ','))
        sets.push_back(TypeSet::from_bits(parse_int(bits, 16).value_or(0)));
    }
    return kernels;
  }
};

const Registry& registry() {
  static const Registry parsed;
  return parsed;
}

std::span<const Kernels> kernels_of(std::string_view domain, std::string_view op) {
  const auto found = registry().by_op_and_domain.find({op, domain});
  if (found == registry().by_op_and_domain.end()) return {};
  return found->second;
}

// An open range serves only the version that it starts at.
bool serves(const Kernels& kernels, int since_version) {
  return kernels.range.last == INT_MAX ? kernels.range.first == since_version
                                       : kernels.range.holds(since_version);
}

Bindings bindings_of(const Schema& schema, const UsageRow& row) {
  Bindings bindings(schema);
  bindings.bind_all(false, row.inputs);
  bindings.bind_all(true, row.outputs);
  return bindings;
}

bool fits(const Kernels& kernels, const Bindings& bindings) {
  return kernels.choices.empty() ||
         std::ranges::any_of(kernels.choices, [&](const std::vector<TypeSet>& sets) {
           for (size_t i = 0; i < sets.size(); ++i) {
             const ElementType type = tensor_element(bindings.substitute(kernels.variables[i]));
             if (type != kUndefined && !sets[i].contains(type)) return false;
           }
           return true;
         });
}

}  // namespace

std::string_view checked_version() { return registry().release; }
int newest_onnx_opset() { return registry().newest_opset; }

std::optional<VersionRange> serving_range(std::string_view domain, std::string_view op, int since_version) {
  std::optional<VersionRange> common;
  for (const Kernels& kernels : kernels_of(domain, op)) {
    if (!serves(kernels, since_version)) continue;
    const VersionRange so_far = common.value_or(kernels.range);
    common = {std::max(so_far.first, kernels.range.first), std::min(so_far.last, kernels.range.last)};
  }
  return common;
}

bool has_kernel(const UsageRow& row) {
  const Schema* schema = find_schema(row.domain, row.op, row.version);
  if (schema == nullptr) return false;
  const Bindings bindings = bindings_of(*schema, row);
  return std::ranges::any_of(kernels_of(row.domain, row.op), [&](const Kernels& kernels) {
    return serves(kernels, schema->since_version) && fits(kernels, bindings);
  });
}

UsageRow in_float(UsageRow row) {
  std::ranges::replace(row.inputs, "float16", "float");
  std::ranges::replace(row.outputs, "float16", "float");
  return row;
}

TypeSet first_input_types(std::string_view domain, std::string_view op) {
  TypeSet types;
  for (const Kernels& kernels : kernels_of(domain, op)) {
    const Schema& schema = *find_schema(domain, op, kernels.range.first);
    const std::string_view variable = schema.variables[schema.inputs[0].variable];
    const size_t column = std::ranges::find(kernels.variables, variable) - kernels.variables.begin();
    for (const std::vector<TypeSet>& sets : kernels.choices) {
      if (column < sets.size()) types |= sets[column];
    }
  }
  return types;
}

TypeSet naming_types(const UsageRow& row) {
  const Schema* schema = find_schema(row.domain, row.op, row.version);
  if (schema == nullptr) return {};
  const Bindings bindings = bindings_of(*schema, row);
  TypeSet types;
  for (const Kernels& kernels : kernels_of(row.domain, row.op)) {
    if (!serves(kernels, schema->since_version) || !fits(kernels, bindings)) continue;
    for (const std::string_view variable : kernels.naming)
      types |= tensor_element(bindings.substitute(variable));
  }
  return types & kAllTypes;
}

}  // namespace opkiln::ort
