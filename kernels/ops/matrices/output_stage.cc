#include "ops/matrices/output_stage.h"

#include "base/failure.h"
#include "ops/shared/lanes.h"

namespace opkiln {
namespace {

constexpr float kZero = 0, kOne = 1;

// A value for each column, or a single one that stands for all.
struct PerColumn {
  Source<float> values;
  bool is_single;

  static PerColumn of(const Tensor* tensor, const float* otherwise) {
    return tensor != nullptr ? PerColumn{tensor->as<float>(), tensor->count() == 1}
                             : PerColumn{otherwise, true};
  }
  static PerColumn of(Source<float> list, const float* otherwise) {
    return list != nullptr ? PerColumn{list, false} : PerColumn{otherwise, true};
  }
};

// to = a × b + c. Dynamic quantisation does this in every run.
[[gnu::flatten]] void multiply_add(Step step, float* to, int64_t count, PerColumn a, PerColumn b,
                                   PerColumn c) {
  const auto reader = [step](PerColumn operand) {
    return [values = step.open(operand.values), is_single = operand.is_single](auto at) {
      return is_single ? at.splat(*values) : at.load(values);
    };
  };
  lanes::each<float>(0, count, [to, x = reader(a), y = reader(b), z = reader(c)](auto at) {
    at.store(to, x(at) * y(at) + z(at));
  });
}

bool is_float(const Tensor& tensor) { return stored_as(tensor.type) == kFloat; }

}  // namespace

OutputStage::OutputStage(const Tensor& result, int64_t columns)
    : columns(columns),
      layout(result.layout),
      column_axis(result.layout == Layout::kChannelsLast ? 1
                  : result.shape.back() == columns       ? result.rank() - 1
                                                         : -1),
      epilogue{.row_stride = columns} {
  store_in(result);
}

void OutputStage::store_in(const Tensor& tensor) {
  result = &tensor;
  epilogue.type = stored_as(tensor.type);
  epilogue.result = tensor.data;
}

bool OutputStage::lies_as_result(const Tensor& tensor) const {
  return tensor.shape == result->shape && tensor.lies(layout);
}

void OutputStage::shift_by(const Tensor& terms) {
  if (!is_float(terms) || terms.count() != columns)
    fail("a bias must have %lld floats", static_cast<long long>(columns));
  affine_constancy = shorter(affine_constancy, terms.constancy);
  epilogue.shift = terms.as<float>();
}

bool OutputStage::is_per_column(const Tensor& tensor) const {
  const int axis = column_axis - (result->rank() - tensor.rank());
  return is_float(tensor) && tensor.rank() <= result->rank() &&
         (tensor.count() == 1 || (axis >= 0 && tensor.shape[axis] == columns && tensor.count() == columns));
}

void OutputStage::multiply(Context& context, float factor) {
  if (factor == 1) return;
  multiply(context,
           {.type = kFloat, .constancy = Constancy::kPerPlan, .data = &context.memory.arena().make(factor)});
}

void OutputStage::transform(Context& context, const Tensor* factors, const Tensor* terms) {
  if (factors == nullptr && epilogue.shift == nullptr && terms->count() == columns) return shift_by(*terms);
  for (const Tensor* tensor : {factors, terms}) {
    if (tensor == nullptr) continue;
    if (!is_float(*tensor) || (tensor->count() != 1 && tensor->count() != columns))
      fail("a bias or a scale must have 1 or %lld floats", static_cast<long long>(columns));
    affine_constancy = shorter(affine_constancy, tensor->constancy);
  }
  const PerColumn scale = PerColumn::of(epilogue.scale, &kOne), shift = PerColumn::of(epilogue.shift, &kZero);
  const PerColumn factor = PerColumn::of(factors, &kOne), term = PerColumn::of(terms, &kZero),
                  zero = {&kZero, true};
  epilogue.scale = context.memory.derive<float>(
      affine_constancy, 2 * columns, [=, count = columns](Step step, float* both) {
        multiply_add(step, both, count, scale, factor, zero);
        multiply_add(step, both + count, count, shift, shift.is_single ? zero : factor, term);
      });
  epilogue.shift = epilogue.scale + columns;
}

void OutputStage::add_residual(const Tensor& residual) {
  require(is_float(residual) && residual.shape == result->shape,
          "the tensor to add does not match the result");
  epilogue.residual = residual.as<float>();
  last_part = Part::kResidual;
}

void OutputStage::leak(Context& context, const Tensor* slopes, float otherwise) {
  const auto spread = [slope = PerColumn::of(slopes, &context.memory.keep(otherwise)), count = columns](
                          Step step, float* all) {
    multiply_add(step, all, count, slope, {&kOne, true}, {&kZero, true});
  };
  epilogue.slope = context.memory.derive<float>(slopes != nullptr ? slopes->constancy : Constancy::kPerPlan,
                                                columns, spread);
  last_part = Part::kLeak;
}

void OutputStage::clamp(float low, float high) {
  epilogue.low = low;
  epilogue.high = high;
  last_part = Part::kClamp;
}

void OutputStage::apply(simd::Curve curve) {
  epilogue.curve = curve;
  last_part = Part::kCurve;
}

}  // namespace opkiln
