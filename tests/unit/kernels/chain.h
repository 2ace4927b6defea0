#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/privileged.h"
#include "runtime/explain.h"
#include "runtime/program.h"

namespace opkiln {

// A small graph to run. Values 1 and 2 are the inputs, and each node or weight is the next value.
class SmallGraph {
 public:
  using Ids = std::vector<model::ValueId>;
  using Integers = std::vector<int64_t>;
  using Attributes = std::vector<std::pair<const char*, Integers>>;

  model::ValueId add(const char* op, Ids inputs, const Attributes& attributes = {}) {
    std::vector<model::Attribute>& listed = attributes_.emplace_back();
    for (const auto& [name, integers] : attributes)
      listed.push_back({name, integers_.emplace_back(integers)});
    nodes_.push_back(
        {op, model::kOnnxDomain, op, 20, kept(std::move(inputs)), kept({add_value({})}), listed});
    return nodes_.back().outputs[0];
  }

  // Of small whole numbers.
  model::ValueId weight(const Shape& shape, ElementType type = kFloat) {
    return add_weight(
        {.kind = Tensor::Kind::kTensor, .type = type, .data = numbers(shape, type), .shape = shape});
  }
  model::ValueId scalar(float number) {
    return add_weight(
        {.kind = Tensor::Kind::kTensor, .type = kFloat, .data = &environment_.arena.make(number)});
  }
  model::ValueId list(const Integers& integers) {
    return add_weight({.kind = Tensor::Kind::kTensor,
                       .type = kInt64,
                       .data = integers_.emplace_back(integers).data(),
                       .shape = {std::ssize(integers)}});
  }

  Program& finish(model::ValueId output) {
    model_.graph = {.nodes = nodes_, .inputs = kept({1, 2}), .outputs = kept({output})};
    values_.resize(tensors_.size());
    for (size_t id = 0; id < tensors_.size(); ++id) {
      const Tensor& tensor = tensors_[id];
      if (tensor.constancy != Constancy::kWeight) continue;
      values_[id].initializer =
          &stored_.emplace_back(model::Tensor{.type = tensor.type, .dims = tensor.shape});
    }
    model_.values = values_;
    weights_.adopt(model_);
    environment_.weights = &weights_;
    environment_.model = &model_;
    environment_.results = &results_;
    environment_.slots = environment_.arena.array<Slot>(tensors_.size());
    for (size_t id = 0; id < tensors_.size(); ++id) environment_.slots[id].tensor = tensors_[id];
    return program_.emplace(environment_, model_.graph);
  }

  // The first input is `count` twos.
  bool run(int64_t count, Integers integers) {
    twos_.assign(count + 1, 2);
    integers.reserve(1);
    return run({.type = kFloat, .data = twos_.data(), .shape = {count}},
               {.type = kInt64, .data = integers.data(), .shape = {std::ssize(integers)}});
  }

  bool run(Tensor first, Tensor second) {
    first.kind = second.kind = Tensor::Kind::kTensor;
    results_.rewind({});
    return attempt(failure_, [&] {
      program_->bind(0, first);
      program_->bind(1, second);
      program_->run();
    });
  }

  void* numbers(const Shape& shape, ElementType type) {
    void* data = environment_.arena.allocate(shape.count(), stored_size(type));
    for (int64_t i = 0; i < shape.count(); ++i) {
      const auto number = static_cast<int8_t>((i * i + i / 7) % 5 - 2);
      if (type == kFloat) static_cast<float*>(data)[i] = number;
      if (type != kFloat) static_cast<int8_t*>(data)[i] = number;
    }
    return data;
  }

  std::string explained() { return explain(program_->plan(), environment_.arena); }

  Weights weights_;
  Environment environment_;
  Arena results_{&environment_.meter};
  std::optional<Program> program_;
  Failure failure_;

 private:
  std::span<const model::ValueId> kept(Ids ids) { return ids_.emplace_back(std::move(ids)); }

  model::ValueId add_value(const Tensor& tensor) {
    tensors_.push_back(tensor);
    return static_cast<model::ValueId>(tensors_.size() - 1);
  }
  model::ValueId add_weight(Tensor tensor) {
    tensor.constancy = Constancy::kWeight;
    return add_value(tensor);
  }

  std::deque<Ids> ids_;
  std::deque<Integers> integers_;
  std::deque<std::vector<model::Attribute>> attributes_;
  std::vector<Tensor> tensors_ = std::vector<Tensor>(3);
  std::deque<model::Tensor> stored_;
  std::vector<float> twos_;
  std::vector<model::Node> nodes_;
  std::vector<model::Value> values_;
  model::Model model_;
};

class Chain : public testing::Test, protected SmallGraph {};

}  // namespace opkiln
