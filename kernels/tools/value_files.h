// Values as the messages of ONNX's own test data: TensorProto, SequenceProto, MapProto and OptionalProto. A
// message does not say which it is, so it is read by a declaration. These call `fail`.
#pragma once

#include "base/arena.h"
#include "include/opkiln.h"
#include "model/model.h"

namespace opkiln {

// The name in `message`, if that is of the declared kind.
std::string_view name_in(model::Bytes message, const opkiln_tensor& declared);

// The value has no name, and points into `message`.
opkiln_tensor read_value(model::Bytes message, const opkiln_tensor& declared, Arena& arena);

void write_value_file(const char* path, const opkiln_tensor& value);

}  // namespace opkiln
