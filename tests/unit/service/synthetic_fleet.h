// Made-up usage in the proportions of real models: a few operators and float are everywhere, the rest is
// rare.
#pragma once

#include <random>

#include "server/usage/analyze.h"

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
      versions_.push_back(pin_usage(op).rows);
    }
  }

  // About `rows` rows, of which half are nodes.
  Usage next(int rows) {
    Usage usage{.format = random_() % 2 ? MemberFormat::kOnnx : MemberFormat::kOrt};
    for (int i = 0; i < rows; ++i) {
      const auto& versions = versions_[skewed(versions_.size(), 0.04)];
      UsageRow row = versions[versions.size() - 1 - skewed(versions.size(), 0.6)];
      constexpr std::array kTypes{"float", "int64", "int32", "uint8", "double", "int8", "float16"};
      row.outputs = {kTypes[skewed(kTypes.size(), 0.7)]};
      row.inputs = {row.outputs[0], row.outputs[0]};
      row.origin = i % 2 ? Origin::kExtendedOptimizer : Origin::kNode;
      row.nodes = i % 2 ? 0 : 3;
      if (row.nodes) row.node_names = {"/stage1/block0/" + row.op, "/stage1/block1/" + row.op};
      usage.rows.push_back(std::move(row));
    }
    return usage;
  }

 private:
  size_t skewed(size_t count, double decay) {
    return std::geometric_distribution<size_t>(decay)(random_) % count;
  }

  std::mt19937 random_;
  std::vector<std::vector<UsageRow>> versions_;
};

}  // namespace opkiln
