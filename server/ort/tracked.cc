#include "server/ort/tracked.h"

#include <climits>

#include "server/ort/names.h"
#include "server/ort/runtime.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

constexpr TypeSet kIndices = kInt32 | kInt64;

struct Kept {
  std::string_view op;
  TypeSet types;
  int first_version = 1, last_version = INT_MAX;
};

// For each tracked argument. Before version 21 Transpose keeps its types too, but not in a basic minimal
// build. Gather copies its data by size, so shapes pass through it.
constexpr Kept kKeptByKernels[] = {
    {"Cast", kIndices | kBool},
    {"Concat", kIndices},
    {"ConstantOfShape", kInt64},
    {"Gather", kIndices},
    {"Max", kIndices, 12},
    {"Min", kIndices, 12},
    {"Pad", kIndices, 11, 22},
    {"Range", kIndices},
    {"Slice", kIndices},
    {"Split", kIndices},
    {"Transpose", kNamedTypes - (kUint2 | kInt2), 21, 22},
};

}  // namespace

const Tracking* tracking_of(std::string_view domain, std::string_view op) {
  return Runtime::all().back().tracking_of(domain, op);
}

TypeSet kept_regardless(const UsageRow& row, Argument argument) {
  const Tracking* tracking = tracking_of(row.domain, row.op);
  if (tracking == nullptr) return {};
  TypeSet types = argument == tracking->arguments[0] ? tracking->always_kept : TypeSet();
  for (const Kept& kept : kKeptByKernels) {
    if (row.op == kept.op && row.version >= kept.first_version && row.version <= kept.last_version)
      types |= kept.types;
  }
  return types;
}

TypeSet types_of(const UsageRow& row, Argument argument) {
  const ValueType& type = argument_type(row, argument.output, argument.index);
  if (type.is_absent()) return {};
  const ElementType element = type.unwrapped(ValueType::Kind::kSequence).element();
  return element != kUndefined ? TypeSet(element) : kAllTypes;
}

void set_type(UsageRow& row, Argument argument, const ValueType& type) {
  std::vector<ValueType>& types = argument.output ? row.outputs : row.inputs;
  if (std::ssize(types) <= argument.index) types.resize(argument.index + 1, kAnyType);
  types[argument.index] = type;
}

std::string describe(Argument argument) {
  return concat(argument.output ? "output " : "input ", argument.index);
}

}  // namespace opkiln::ort
