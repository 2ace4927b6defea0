// What a model shares with the world around it: its inputs and outputs, and the files that it names.
#pragma once

#include <vector>

#include "model/model.h"
#include "server/usage/allowance.h"
#include "server/usage/usage.h"

namespace opkiln {

// Inputs, optional inputs and outputs, each in the file's order. `types` are those of all values, by id.
// Throws Error (kOverLimit).
std::vector<Port> interface_of(const model::Model& model, std::span<const ValueType> types,
                               Allowance& allowance);

// Sorted by location. Throws Error (kOverLimit).
std::vector<ExternalFile> external_files_of(const model::Model& model);

// The most elements that a weight has, or an input must have.
int64_t largest_tensor_of(const model::Model& model);

}  // namespace opkiln
