#include "server/ort/type_limit.h"

namespace opkiln::ort {

TypeLimit TypeLimit::of(const UsageRow& row, const Tracking& tracking, TypeSet open) {
  TypeLimit limit;
  Triple triple{};
  for (size_t position = 0; position < tracking.arguments.size(); ++position) {
    const TypeSet types = types_of(row, tracking.arguments[position]);
    if (types != kAllTypes && !tracking.named.contains(types)) return unlimited();
    if (!tracking.by_triples()) {
      limit.types[position] = types != kAllTypes ? types : tracking.named.contains(open) ? open : kAllTypes;
    } else if (types.size() == 1) {
      triple[position] = *types.begin();
    } else {
      return unlimited();
    }
  }
  if (tracking.by_triples()) limit.triples.insert(triple);
  return limit;
}

bool TypeLimit::merge(const TypeLimit& other) {
  const auto before = types;
  const size_t count = triples.size();
  for (size_t position = 0; position < types.size(); ++position) types[position] |= other.types[position];
  triples.insert(other.triples.begin(), other.triples.end());
  return types != before || (triples.size() != count && lists_triples());
}

std::vector<UsageRow> TypeLimit::rows(const UsageRow& bare, const Tracking& tracking) const {
  std::vector<UsageRow> result;
  if (lists_triples()) {
    for (const Triple& triple : triples) {
      UsageRow& row = result.emplace_back(bare);
      for (const ElementType type : triple) row.inputs.emplace_back(type);
      row.outputs = {row.inputs.back()};
    }
    return result;
  }
  result.push_back(bare);
  for (size_t position = 0; position < tracking.arguments.size(); ++position) {
    if (!lists(position)) continue;
    std::vector<UsageRow> typed;
    for (const UsageRow& row : result) {
      for (const ElementType type : types[position])
        set_type(typed.emplace_back(row), tracking.arguments[position], type);
    }
    result = std::move(typed);
  }
  return result;
}

}  // namespace opkiln::ort
