// The contents of stored tensors. All of these call `fail` if the contents do not match the dimensions.
#pragma once

#include "base/arena.h"
#include "model/model.h"

namespace opkiln::model {

size_t element_count(const Tensor& tensor);

// The size of the tensor's elements as raw data.
size_t raw_size(const Tensor& tensor);

// The elements as raw data: little-endian, those below 8 bits packed, at any alignment. The result is in
// the file's bytes or in `scratch`. Not for strings or external tensors.
Bytes raw_data(const Tensor& tensor, Arena& scratch);

}  // namespace opkiln::model
