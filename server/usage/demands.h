// Asks the kernels for their verdict on a model, with all that can be inferred of it.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "base/failure.h"
#include "server/usage/inference.h"
#include "server/usage/ranks.h"
#include "server/usage/usage.h"

namespace opkiln {

struct DeclaredKernel;

class Demands {
 public:
  // Starts with the model's inputs, outputs and weights.
  Demands(const model::Model& model, Usage& usage);

  // Nodes come as `infer_types` gives them. Returns the features that the node needs; none if it is refused.
  FeatureSet judge(const TypedNode& typed);

 private:
  struct Operator {
    const DeclaredKernel* kernel;
    RankRule rank_rule;
  };

  void judge_border(std::span<const model::ValueId> ids, const char* role);
  void judge_weight(const model::Tensor& weight);
  void doubt_rank(model::ValueId id);
  Known known(const TypedNode& typed, model::ValueId id) const;
  const Operator& operator_of(const model::Node& node);
  void add(Demand demand, const model::Node* node = nullptr);

  const model::Model& model_;
  Usage& usage_;
  Ranks ranks_;
  std::vector<bool> is_model_input_;  // By value.
  std::unordered_map<std::string, Operator> operators_;
  std::map<std::tuple<Demand::Kind, std::string, std::string>, size_t> positions_;  // In `usage_.demands`.
  bool doubts_ranks_ = false;
  std::string key_;
  Arena scratch_;
  Failure failure_;
};

}  // namespace opkiln
