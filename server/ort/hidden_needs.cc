#include "server/ort/hidden_needs.h"

#include <algorithm>

#include "server/ort/names.h"
#include "server/ort/runtime.h"
#include "server/ort/tracked.h"

namespace opkiln::ort {
namespace {

using model::kMicrosoftDomain;
using model::kOnnxDomain;

struct Loan {
  std::string_view domain, borrower, lender;
};

constexpr Loan kLoans[] = {
    {kMicrosoftDomain, "Range", "Range"},
    {kOnnxDomain, "ConcatFromSequence", "Concat"},
    {kOnnxDomain, "DynamicSlice", "Slice"},
    {kOnnxDomain, "Softmax", "Transpose"},
    {kOnnxDomain, "LogSoftmax", "Transpose"},
    {kOnnxDomain, "Hardmax", "Transpose"},
    {kOnnxDomain, "Einsum", "Transpose"},
    {kOnnxDomain, "Scan", "Transpose"},
    {kOnnxDomain, "MeanVarianceNormalization", "Transpose"},
    {kMicrosoftDomain, "QLinearSoftmax", "Transpose"},
};

// What a borrower leaves open is still no more than its kernels take, so the lender can stay limited.
TypeSet borrowed_types(const Runtime& runtime, const UsageRow& row) {
  TypeSet types = types_of(row, {});
  if (row.op == "Scan") {
    for (int i = 0; i < std::ssize(row.inputs); ++i) types |= types_of(row, {false, i});
    for (int i = 0; i < std::ssize(row.outputs); ++i) types |= types_of(row, {true, i});
  }
  if (types != kAllTypes) return types;
  return (row.op == "ConcatFromSequence" ? runtime.global_types()
                                         : runtime.first_input_types(row.domain, row.op)) &
         kNamedTypes;
}

}  // namespace

std::optional<UsageRow> hosting_row(const UsageRow& row) {
  if (row.op == "TransposeMatMul" && row.domain == kMicrosoftDomain) {
    UsageRow host = row;
    host.op = "FusedMatMul";
    return host;
  }
  if (row.op != "MatMul" || row.domain != kOnnxDomain) return std::nullopt;
  const TypeSet types = types_of(row, {});
  if (types != kUint32 && types != kUint64) return std::nullopt;
  UsageRow host = row;
  host.inputs = {types == kUint32 ? kInt32 : kInt64};
  host.outputs.clear();
  return host;
}

std::vector<UsageRow> lending_rows(const Runtime& runtime, const UsageRow& row) {
  const auto* loan = std::ranges::find_if(
      kLoans, [&row](const Loan& it) { return it.borrower == row.op && it.domain == row.domain; });
  if (loan == std::end(kLoans)) return {};
  std::vector<UsageRow> rows;
  for (const ElementType type : borrowed_types(runtime, row)) {
    // Slice's indices are absent here because its kernel keeps both their types.
    rows.push_back({.domain = std::string(kOnnxDomain),
                    .op = std::string(loan->lender),
                    .version = 1,
                    .inputs = {type, kAbsentType},
                    .origin = row.origin,
                    .node_names = row.node_names});
  }
  return rows;
}

}  // namespace opkiln::ort
