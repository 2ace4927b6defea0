// The parts of an .onnx file that refer to no value by name: tensors, types and plain attributes.
#pragma once

#include "model/store.h"
#include "model/wire.h"

namespace opkiln::model::onnx {

const Tensor& read_tensor(Bytes bytes, Store& store);
const Tensor& read_sparse_tensor(Bytes bytes, Store& store);

// Null if the message names no type.
const Type* read_type(Bytes bytes, Store& store);

// All of an attribute but its name and its graphs.
void read_attribute_value(const Message& message, Attribute& attribute, Store& store);

// What a Constant node gives, whichever attribute holds it.
const Tensor& constant_of(const Node& node, Store& store);

}  // namespace opkiln::model::onnx
