// Einsum folds its operands from the left, and sums over each label as soon as no later operand has it.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/matrices/einsum_equation.h"
#include "ops/matrices/thin_product.h"
#include "ops/shared/float_rows.h"

namespace opkiln {
namespace {

// No step can run over more labels than a tensor has axes, and which meet in one depends on the shapes.
void limit_labels(Verdict& verdict) {
  LabelSet letters = 0;
  for (const char letter : verdict.attributes.required<std::string_view>("equation")) {
    if (letter >= 'A') letters |= LabelSet{1} << (letter - 'A') % 64;
  }
  if (__builtin_popcountll(letters) > kMaxRank) verdict.doubt = "more than 8 labels in one product";
}

constexpr Declaration kEinsum{.id = "Einsum",
                              .since = 12,
                              .signature = "first others*:0 -> result",
                              .attributes = {"equation!:string"},
                              .arguments = {input(0, kFloats | kIndexes)},
                              .classify = limit_labels};

// Adds the products of operands 1 and 2 to operand 0.
template <class T>
void add_products(const Plane& shared) {
  const Plane plane = shared;
  for (int64_t row = 0; row < plane.rows; ++row) {
    T* sums = plane.row<T>(0, row);
    if constexpr (std::is_same_v<T, float>) {
      const T* a = plane.row<T>(1, row);
      const T* b = plane.row<T>(2, row);
      if (plane.is_repeated(0) && plane.is_dense<T>(1) && plane.is_dense<T>(2)) {
        *sums += dot_product(a, b, plane.columns);
        continue;
      }
      if (plane.is_repeated(0) && plane.is_dense<T>(1) && plane.is_repeated(2)) {
        *sums += sum_of_row(a, plane.columns) * *b;
        continue;
      }
      if (plane.is_dense<T>(0) && plane.is_dense<T>(1) && plane.is_repeated(2)) {
        add_multiple(sums, *b, a, plane.columns);
        continue;
      }
      if (plane.is_dense<T>(0) && plane.is_repeated(1) && plane.is_dense<T>(2)) {
        add_multiple(sums, *a, b, plane.columns);
        continue;
      }
    }
    if (plane.is_repeated(0)) {
      T sum = *sums;
      for (int64_t i = 0; i < plane.columns; ++i) sum += plane.at<T>(1, row, i) * plane.at<T>(2, row, i);
      *sums = sum;
    } else {
      for (int64_t i = 0; i < plane.columns; ++i) {
        plane.at<T>(0, row, i) += plane.at<T>(1, row, i) * plane.at<T>(2, row, i);
      }
    }
  }
}

Shape joined(Shape labels, const Shape& more) {
  for (const int64_t label : more) labels.push(label);
  return labels;
}

// From the outermost in a term's memory to the innermost.
Shape in_memory_order(LabelSet set, const Term& term) {
  Shape labels;
  for (const int64_t label : labels_in(set)) {
    int place = 0;
    while (place < labels.rank() && term.strides[labels[place]] >= term.strides[label]) ++place;
    labels.insert(place, label);
  }
  return labels;
}

template <class T>
struct Contraction {
  static constexpr T kOne = 1;

  Context& context;
  const Equation& equation;
  Term output;

  // The output itself serves the last product, if it lies in that order.
  Term dense_term(const Shape& labels, bool is_last = false) const {
    if (is_last && equation.view(output, labels).lies(Layout::kPlain)) return output;
    const Shape shape = equation.shape(labels);
    return Equation::term(view_of(context.memory.temporary<T>(shape.count()), sizeof(T), shape), labels);
  }

  Term sum_of_products(const Term& a, const Term& b, LabelSet kept, bool is_last) const {
    const Shape labels = in_memory_order(a.labels | b.labels, a);
    const Term result = is_last ? output : dense_term(in_memory_order((a.labels | b.labels) & kept, a));
    View operands[] = {equation.view(result, labels), equation.view(a, labels), equation.view(b, labels)};
    for (int axis = 0; axis < labels.rank(); ++axis) {
      if ((kept >> labels[axis] & 1) == 0) operands[0].shape[axis] = 1;
    }
    context.steps.clear(equation.view(result, labels_in(result.labels)));
    context.steps.sweep(Sweep(operands[1].shape, operands, add_products<T>), 2);
    return result;
  }

  Term summed(const Term& term, LabelSet kept) const {
    if ((term.labels & ~kept) == 0) return term;
    return sum_of_products(term, Equation::term(view_of(&kOne, sizeof(T), {}), {}), kept, false);
  }

  // The stride of several labels as one axis; 0 if they do not follow each other in memory.
  int64_t joint_stride(const Term& term, const Shape& labels) const {
    for (int i = 1; i < labels.rank(); ++i) {
      if (term.strides[labels[i - 1]] != term.strides[labels[i]] * equation.sizes[labels[i]]) return 0;
    }
    return labels.rank() == 0 ? sizeof(T) : term.strides[labels.back()];
  }

  View as_matrices(Term term, const Shape& batch, const Shape& rows, const Shape& columns) const {
    if (joint_stride(term, rows) == 0 || joint_stride(term, columns) == 0) {
      const Shape labels = joined(joined(batch, rows), columns);
      const View from = equation.view(term, labels);
      term = dense_term(labels);
      context.steps.copy(equation.view(term, labels), from);
    }
    View matrices = equation.view(term, batch);
    for (const Shape* labels : {&rows, &columns}) {
      matrices.shape.push(equation.shape(*labels).count());
      matrices.strides.push(joint_stride(term, *labels));
    }
    return matrices;
  }

  // `of_b` is the constancy of b's elements.
  Term product(Term a, Term b, Constancy of_b, LabelSet kept, bool is_last) const {
    const Handle<char> given_b = b.data;
    a = summed(a, kept | b.labels);
    b = summed(b, kept | a.labels);
    const LabelSet shared = a.labels & b.labels;
    if constexpr (std::is_same_v<T, float>) {
      if ((shared & ~kept) != 0 && a.labels != shared && b.labels != shared) {
        const Shape batch = in_memory_order(shared & kept, output);
        const Shape depth = in_memory_order(shared & ~kept, a);
        const Shape rows = in_memory_order(a.labels & ~shared, a);
        const Shape columns = in_memory_order(b.labels & ~shared, b);
        const Matrices matrices =
            matrices_of(as_matrices(a, batch, rows, depth), as_matrices(b, batch, depth, columns));
        const Term result = dense_term(joined(joined(batch, rows), columns), is_last);
        // What was summed or copied on the way lies in temporary memory, which only steps may open.
        const Constancy constancy = matrices.b.data == given_b ? of_b : Constancy::kVariable;
        const PlannedEpilogue epilogue = {.result = result.data, .row_stride = matrices.columns};
        is_thin(matrices, constancy) ? multiply_unpacked(context, matrices, epilogue)
                                     : multiply_floats(context, matrices, constancy, epilogue);
        return result;
      }
    }
    return sum_of_products(a, b, kept, is_last);
  }

  void fold(std::span<const Term> terms) const {
    Term result = terms[0];
    for (size_t i = 1; i < terms.size(); ++i) {
      LabelSet kept = output.labels;
      for (const Term& later : terms.subspan(i + 1)) kept |= later.labels;
      // How weights are packed depends on the other operands' shapes, so that lasts for a plan at most.
      const bool constant = context.inputs.value(static_cast<int>(i)).constancy != Constancy::kVariable;
      result = product(result, terms[i], constant ? Constancy::kPerPlan : Constancy::kVariable, kept,
                       i + 1 == terms.size());
    }
    result = summed(result, output.labels);
    if (result.data == output.data) return;
    context.steps.copy(equation.view(output, equation.output), equation.view(result, equation.output));
  }
};

void einsum(Context& context) {
  const ElementType type = common_type(context);
  const std::span<View> operands = context.memory.arena().array<View>(context.inputs.count());
  const std::span<Term> terms = context.memory.arena().array<Term>(context.inputs.count());
  bool is_empty = false;
  for (int i = 0; i < context.inputs.count(); ++i) {
    operands[i] = context.inputs.tensor(i).view();
    is_empty |= operands[i].shape.count() == 0;
  }
  const Equation equation(context.attributes.required<std::string_view>("equation"), operands, terms.data());
  const View output = context.outputs.make(0, type, equation.shape(equation.output)).view();
  if (is_empty) return context.steps.clear(output);
  dispatch<enabled(kEinsum)>(type, [&]<class T>() {
    Contraction<T>{context, equation, Equation::term(output, equation.output)}.fold(terms);
  });
}

}  // namespace

OPKILN_KERNEL(Einsum, einsum);

}  // namespace opkiln
