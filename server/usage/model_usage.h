#pragma once

#include "model/model.h"
#include "server/usage/usage.h"

namespace opkiln {

// The rows of a model's nodes, and those of all that ONNX Runtime may run for them. Throws Error (kInvalid)
// for a node whose features cannot be read.
Usage model_usage(const model::Model& model);

}  // namespace opkiln
