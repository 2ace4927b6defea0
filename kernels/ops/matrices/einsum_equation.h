// Einsum's equation, resolved against the shapes of its operands.
#pragma once

#include "runtime/tensor.h"

namespace opkiln {

// A label is a number: first come the axes that an ellipsis stands for, then the letters in ASCII's order.
inline constexpr int kLabelCount = kMaxRank + 2 * 26;

using LabelSet = uint64_t;

// The members of a set of at most kMaxRank, in order; more calls `fail`.
Shape labels_in(LabelSet set);

// An operand with a stride for each label. Its diagonals are taken, and it lacks the labels along which it
// has one element.
struct Term {
  Handle<char> data;
  LabelSet labels;
  int64_t strides[kLabelCount];
};

struct Equation {
  int element_size;
  int64_t sizes[kLabelCount];
  Shape output;  // Its labels.

  // Sets a term for each operand. Calls `fail` if the equation is malformed or does not fit them.
  Equation(std::string_view text, std::span<const View> operands, Term* terms);

  Shape shape(const Shape& labels) const;

  // With an axis for each of `labels`; the term repeats along those that it lacks.
  View view(const Term& term, const Shape& labels) const;
  static Term term(const View& view, const Shape& labels);
};

}  // namespace opkiln
