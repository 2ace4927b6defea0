// A sample's values, as the files of ONNX's test data. Each belongs to the model's input or output of its
// name, or without a name to that of its number.
#pragma once

#include <string>

#include "base/arena.h"
#include "client/command/comparison.h"
#include "model/model.h"
#include "support/files.h"

namespace opkiln::command {

// All of these throw std::runtime_error for a file that cannot be read.
class SampleValues {
 public:
  explicit SampleValues(const Path& model);

  // A failure for the first name that the model lacks; empty if there is none.
  std::string unknown_name(const Path& sample) const;

  // `actual` has the model's outputs, by their numbers.
  void compare_outputs(const Path& sample, const Path& actual, Comparison& comparison) const;

 private:
  FileView file_;
  Arena arena_;
  const model::Model* model_ = nullptr;
};

}  // namespace opkiln::command
