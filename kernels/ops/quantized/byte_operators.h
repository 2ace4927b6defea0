// The kernels of QLinearAdd and QLinearMul, which the QDQ pattern uses too.
#pragma once

#include "runtime/context.h"

namespace opkiln {

void qlinear_add(Context& context);
void qlinear_multiply(Context& context);

// Fills in the result's view and then the inputs'. The result is channels-last if an input of its shape is.
void broadcast_operands(Context& context, std::initializer_list<int> inputs, ElementType type,
                        View* operands);

}  // namespace opkiln
