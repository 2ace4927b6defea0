#pragma once

#include "model/model.h"
#include "runtime/tensor.h"

namespace opkiln {

// Decodes a stored tensor into `arena`. External data is read only from within `folder`, and is refused if
// that is null.
Tensor load_weight(const model::Tensor& stored, const char* folder, Arena& arena);

}  // namespace opkiln
