// Made-up usage in the proportions of real models: a few operators and float are everywhere, the rest is
// rare.
#pragma once

#include <random>

#include "server/ort/derivation.h"
#include "server/ort/members.h"
#include "server/usage/patterns.h"

namespace opkiln {

class SyntheticModels {
 public:
  explicit SyntheticModels(unsigned seed) : random_(seed) {
    for (const char* op :
         {"Conv",          "Add",        "Relu",       "Reshape",     "Mul",        "Transpose", "Concat",
          "MatMul",        "Sigmoid",    "Gather",     "Shape",       "Unsqueeze",  "Slice",     "Cast",
          "Softmax",       "Gemm",       "MaxPool",    "Sub",         "Div",        "Squeeze",   "Clip",
          "Pad",           "Resize",     "ReduceMean", "Pow",         "Sqrt",       "Tanh",      "Split",
          "Equal",         "Expand",     "Flatten",    "AveragePool", "LeakyRelu",  "Erf",       "Exp",
          "Log",           "Max",        "Min",        "Neg",         "Abs",        "ReduceSum", "ReduceMax",
          "ArgMax",        "TopK",       "Tile",       "Range",       "Less",       "Greater",   "LSTM",
          "GRU",           "PRelu",      "Floor",      "Ceil",        "NonZero",    "CumSum",    "ScatterND",
          "LogSoftmax",    "Reciprocal", "Identity",   "Round",       "ReduceProd", "Sin",       "Einsum",
          "GatherElements"}) {
      operators_.push_back(pin_usage(op).rows[0]);
    }
  }

  // About `rows` rows, of which half are nodes and half their patterns.
  Usage next(int rows) {
    constexpr std::array kOpsets{17, 13, 18, 11, 20, 14, 12, 19};
    constexpr std::array kTypes{kFloat, kInt64, kInt32, kUint8, kDouble, kInt8, kFloat16};
    const int opset = kOpsets[skewed(kOpsets.size(), 0.4)];
    Usage usage{.format = random_() % 2 ? MemberFormat::kOnnx : MemberFormat::kOrt};
    if (usage.format == MemberFormat::kOnnx) usage.opsets = {{"ai.onnx", opset}};
    while (std::ssize(usage.rows) < rows / 2) {
      const UsageRow& named = operators_[skewed(operators_.size(), 0.04)];
      const Schema* schema = find_schema(named.domain, named.op, opset);
      const ElementType type = kTypes[skewed(kTypes.size(), 0.7)];
      if (schema == nullptr) continue;
      const UsageRow row{
          named.domain,  named.op, schema->since_version,
          {type},        {type},   {},
          Origin::kNode, 3,        {"/stage1/block0/" + named.op, "/stage1/block1/" + named.op},
          opset};
      if (ort::cpus_that_run(ort::Runtime::all().front(), usage.format, row) == ort::kAllCpus)
        usage.rows.push_back(row);
    }
    std::vector<UsageRow> patterns = possible_patterns(usage.rows);
    patterns.resize(std::min(patterns.size(), usage.rows.size()));
    usage.rows.insert(usage.rows.end(), patterns.begin(), patterns.end());
    return usage;
  }

 private:
  size_t skewed(size_t count, double decay) {
    return std::geometric_distribution<size_t>(decay)(random_) % count;
  }

  std::mt19937 random_;
  std::vector<UsageRow> operators_;
};

}  // namespace opkiln
