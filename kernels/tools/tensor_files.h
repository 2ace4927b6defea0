// Tensors as TensorProto files, the form of ONNX's own test data. These call `fail`.
#pragma once

#include "base/arena.h"
#include "include/opkiln.h"

namespace opkiln {

opkiln_tensor read_tensor_file(const char* path, Arena& arena);
void write_tensor_file(const char* path, const opkiln_tensor& tensor);

}  // namespace opkiln
