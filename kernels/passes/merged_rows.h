#pragma once

#include "ops/matrices/output_stage.h"

namespace opkiln {

// The epilogue of a dense result, for `factor` of its rows as one.
inline PlannedEpilogue merge_rows(Context& context, PlannedEpilogue epilogue, int64_t factor) {
  const int64_t filters = epilogue.row_stride, columns = epilogue.row_stride *= factor;
  for (Source<float>* list : {&epilogue.scale, &epilogue.shift, &epilogue.slope}) {
    if (*list == nullptr) continue;
    *list = context.memory.derive<float>(Constancy::kVariable, columns,
                                         [=, once = *list](Step step, float* repeated) {
                                           for (int64_t i = 0; i < columns; ++i)
                                             repeated[i] = step.open(once)[i % filters];
                                         });
  }
  return epilogue;
}

}  // namespace opkiln
