#include "ops/matrices/planned_product.h"

namespace opkiln {

simd::Epilogue open(Step step, const PlannedEpilogue& planned) {
  return {.integer_bias = step.open(planned.integer_bias),
          .scale = step.open(planned.scale),
          .shift = step.open(planned.shift),
          .residual = step.open(planned.residual),
          .slope = step.open(planned.slope),
          .low = planned.low,
          .high = planned.high,
          .curve = planned.curve,
          .type = planned.type,
          .zero_point = planned.zero_point,
          .result = step.open(planned.result),
          .row_stride = planned.row_stride};
}

simd::Product open(Step step, const PlannedProduct& planned) {
  return {.a = step.open(planned.a),
          .rows = planned.rows,
          .row_step = planned.row_step,
          .row_offsets = planned.row_offsets,
          .run_length = planned.run_length,
          .runs = planned.runs,
          .run_offsets = planned.run_offsets,
          .b = step.open(planned.b),
          .columns = planned.columns,
          .add_row_ends = planned.add_row_ends,
          .a_zero_point = step.open(planned.a_zero_point),
          .outliers = step.open(planned.outliers),
          .epilogue = open(step, planned.epilogue)};
}

}  // namespace opkiln
