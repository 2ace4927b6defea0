// The kernel of QLinearConcat, which the QDQ pattern uses too.
#pragma once

#include "runtime/context.h"

namespace opkiln {

void qlinear_concat(Context& context);

}  // namespace opkiln
