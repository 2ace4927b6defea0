#include "server/ort/tracked.h"

#include <climits>
#include <map>

#include "server/ort/names.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln::ort {
namespace {

constexpr Argument kIn0{false, 0}, kIn1{false, 1}, kIn2{false, 2}, kOut0{true, 0};
constexpr TypeSet kIndices = kInt32 | kInt64;

using Table = std::map<std::pair<std::string_view, std::string_view>, Tracking>;

Table tracked_operators() {
  Table table;
  const auto add = [&table](std::string_view operators, const Tracking& tracking,
                            std::string_view domain = model::kOnnxDomain) {
    for (const std::string_view op : pieces(operators, ' ')) table[{op, domain}] = tracking;
  };
  add("Abs ArgMax ArgMin AveragePool BatchNormalization BitShift Ceil Clip Conv CumSum Exp Expand Floor Gemm "
      "IsNaN Log LogSoftmax LpNormalization MatMul Max MaxPool Mean Min NonZero Pad QLinearConv "
      "QLinearMatMul "
      "Range Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin "
      "ReduceProd ReduceSum ReduceSumSquare Relu Resize ReverseSequence RoiAlign Round Scatter "
      "ScatterElements ScatterND Shrink Sigmoid Sign Sin Softmax Split SplitToSequence Sqrt Sum Tanh TopK "
      "Transpose Unique",
      {{kIn0}});
  add("Add Concat Div Equal Greater Less Mul Neg Sub", {{kIn0}, kIndices});
  add("DequantizeLinear", {{kIn0}, kInt8 | kUint8 | kInt32});
  add("QLinearAdd QLinearConv QLinearMul", {{kIn0}}, model::kMicrosoftDomain);
  add("Cast", {{kIn0, kOut0}});
  add("Gather GatherElements Pow Slice", {{kIn0, kIn1}});
  add("ConstantOfShape Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike "
      "QuantizeLinear DynamicQuantizeLinear",
      {{kOut0}});
  add("Where", {{kIn1}});
  add("OneHot", {{kIn0, kIn1, kIn2}});
  return table;
}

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
  static const Table table = tracked_operators();
  const auto found = table.find({op, domain});
  return found != table.end() ? &found->second : nullptr;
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
  const std::string_view text = argument_type(row, argument.output, argument.index);
  if (text == kAbsentType) return {};
  const ElementType element = tensor_element(unwrapped(text, "seq"));
  return element != kUndefined ? TypeSet(element) : kAllTypes;
}

void set_type(UsageRow& row, Argument argument, std::string_view type) {
  std::vector<std::string>& types = argument.output ? row.outputs : row.inputs;
  if (std::ssize(types) <= argument.index) types.resize(argument.index + 1, std::string(kAnyType));
  types[argument.index] = type;
}

std::string describe(Argument argument) {
  return concat(argument.output ? "output " : "input ", argument.index);
}

}  // namespace opkiln::ort
