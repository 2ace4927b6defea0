#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "base/untraced.h"
#include "runtime/program.h"

namespace opkiln {

// A small graph to run. Values 1 and 2 are the inputs, and each node makes the next value.
class Chain : public testing::Test {
 protected:
  using Ids = std::vector<model::ValueId>;

  model::ValueId add(const char* op, Ids inputs) {
    const auto output = static_cast<model::ValueId>(nodes_.size() + 3);
    nodes_.push_back({op, model::kOnnxDomain, op, 20, kept(std::move(inputs)), kept({output})});
    return output;
  }

  Program& finish(model::ValueId output) {
    graph_ = {.nodes = nodes_, .inputs = kept({1, 2}), .outputs = kept({output})};
    values_.resize(nodes_.size() + 3);
    model_.values = values_;
    weights_.adopt(model_);
    environment_.weights = &weights_;
    environment_.model = &model_;
    environment_.slots = environment_.arena.array<Slot>(nodes_.size() + 3);
    return program_.emplace(environment_, graph_);
  }

  // The first input is `count` twos.
  bool run(int64_t count, std::vector<int64_t> integers) {
    return attempt(failure_, [&] {
      std::fill_n(Untraced::open(program_->prepare_input(0, kFloat, {count}).as<float>()), count, 2.0F);
      const Tensor& second = program_->prepare_input(1, kInt64, {std::ssize(integers)});
      std::copy(integers.begin(), integers.end(), Untraced::open(second.as<int64_t>()));
      program_->run();
    });
  }

  Weights weights_;
  Environment environment_;
  std::optional<Program> program_;
  Failure failure_;

 private:
  std::span<const model::ValueId> kept(Ids ids) { return ids_.emplace_back(std::move(ids)); }

  std::deque<Ids> ids_;
  std::vector<model::Node> nodes_;
  std::vector<model::Value> values_;
  model::Model model_;
  model::Graph graph_;
};

}  // namespace opkiln
