// The kernels of QLinearAveragePool and QLinearGlobalAveragePool, which the QDQ pattern uses too.
#pragma once

#include "runtime/context.h"

namespace opkiln {

void qlinear_average(Context& context);
void qlinear_global_average(Context& context);

}  // namespace opkiln
