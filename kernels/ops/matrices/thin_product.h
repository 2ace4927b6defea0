// Products with a variable B that has too few rows of A to repay packing it.
#pragma once

#include "ops/matrices/matrices.h"

namespace opkiln {

bool is_thin(const Matrices& matrices, Constancy of_b);
void multiply_unpacked(Context& context, const Matrices& matrices, const PlannedEpilogue& epilogue);

}  // namespace opkiln
