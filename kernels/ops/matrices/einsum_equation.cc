#include "ops/matrices/einsum_equation.h"

#include <bit>

#include "base/failure.h"

namespace opkiln {
namespace {

constexpr LabelSet kEllipsisLabels = (1 << kMaxRank) - 1;

struct Subscripts {
  Shape letters;
  int ellipsis_at = -1;

  // Ellipses line up at their last axes, as in broadcasting.
  Shape labels(int ellipsis_rank) const {
    Shape all = letters;
    for (int i = 1; ellipsis_at >= 0 && i <= ellipsis_rank; ++i) all.insert(ellipsis_at, kMaxRank - i);
    return all;
  }
};

// Takes characters from `text` up to a comma, an arrow or the end.
Subscripts take_subscripts(std::string_view& text) {
  Subscripts subscripts;
  for (; !text.empty() && text[0] != ',' && text[0] != '-'; text.remove_prefix(1)) {
    const char c = text[0];
    if (c >= 'A' && c <= 'Z') {
      subscripts.letters.push(kMaxRank + c - 'A');
    } else if (c >= 'a' && c <= 'z') {
      subscripts.letters.push(kMaxRank + 26 + c - 'a');
    } else if (text.size() >= 3 && c == '.' && text[1] == '.' && text[2] == '.' &&
               subscripts.ellipsis_at < 0) {
      subscripts.ellipsis_at = subscripts.letters.rank();
      text.remove_prefix(2);
    } else if (c != ' ') {
      fail("the equation has an unexpected '%c'", c);
    }
  }
  return subscripts;
}

bool take(std::string_view& text, char expected) {
  if (text.empty() || text[0] != expected) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

Shape labels_in(LabelSet set) {
  Shape labels;
  for (; set != 0; set &= set - 1) labels.push(std::countr_zero(set));
  return labels;
}

Equation::Equation(std::string_view text, std::span<const View> operands, Term* terms)
    : element_size(operands[0].element_size) {
  for (int64_t& size : sizes) size = 1;
  LabelSet seen = 0;
  LabelSet repeated = 0;
  for (const View& operand : operands) {
    require(&operand == operands.data() || take(text, ','), "the equation has too few operands");
    const Subscripts subscripts = take_subscripts(text);
    const Shape labels = subscripts.labels(operand.shape.rank() - subscripts.letters.rank());
    require(labels.rank() == operand.shape.rank(), "the equation does not fit an operand's rank");
    for (int axis = 0; axis < labels.rank(); ++axis) {
      const LabelSet label = LabelSet{1} << labels[axis];
      int64_t& size = sizes[labels[axis]];
      require(size == operand.shape[axis] || size == 1 || operand.shape[axis] == 1,
              "axes with the same label differ in size");
      if (size == 1) size = operand.shape[axis];
      repeated |= seen & label;
      seen |= label;
    }
    *terms++ = term(operand, labels);
  }

  if (text.empty()) {
    output = labels_in(seen & (kEllipsisLabels | ~repeated));
    return;
  }
  require(take(text, '-') && take(text, '>'), "the equation has too many operands, or a broken arrow");
  output = take_subscripts(text).labels(std::popcount(seen & kEllipsisLabels));
  require(text.empty(), "the equation goes on after its output");
  for (const int64_t label : output) {
    require((seen >> label & 1) != 0, "an output label is repeated, or no operand has it");
    seen &= ~(LabelSet{1} << label);
  }
}

Shape Equation::shape(const Shape& labels) const {
  Shape result;
  for (const int64_t label : labels) result.push(sizes[label]);
  return result;
}

View Equation::view(const Term& term, const Shape& labels) const {
  View result = {term.data, element_size, shape(labels), {}};
  for (const int64_t label : labels) result.strides.push(term.strides[label]);
  return result;
}

Term Equation::term(const View& view, const Shape& labels) {
  Term result = {view.data, 0, {}};
  for (int axis = 0; axis < labels.rank(); ++axis) {
    if (view.shape[axis] == 1) continue;
    result.labels |= LabelSet{1} << labels[axis];
    result.strides[labels[axis]] += view.strides[axis];
  }
  return result;
}

}  // namespace opkiln
