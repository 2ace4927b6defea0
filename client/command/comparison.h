// Comparing the tensors that a model gives with those expected.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "client/command/criteria.h"
#include "types/element_type.h"

namespace opkiln::command {

// With its elements as the library stores them.
struct TensorView {
  ElementType type;
  std::span<const int64_t> dims;
  size_t count;
  const void* elements;
};

// Of all the outputs of one run.
class Comparison {
 public:
  explicit Comparison(const Criteria& criteria) : criteria_(criteria) {}

  // `subject` starts a failure's text, such as "output 'y'".
  void add(const std::string& subject, const TensorView& actual, const TensorView& expected);
  // For a difference that no tolerance covers.
  void refuse(const std::string& failure);

  // The first; empty if there is none.
  const std::string& failure() const { return failure_; }
  // The options with which all would have passed, such as "--atol 0.02 or --top-class"; empty if none would.
  std::string passing_options() const;

 private:
  template <class T>
  std::string compare_elements(std::span<const T> actual, std::span<const T> expected, ElementType type);
  template <class T>
  std::string compare_scores(std::span<const T> actual, std::span<const T> expected, size_t classes);

  Criteria criteria_;
  std::string failure_;
  // What would pass. These are infinite or negative once nothing would.
  long double least_absolute_ = 0, least_cosine_ = 1;
  bool top_classes_agree_ = true;
};

}  // namespace opkiln::command
