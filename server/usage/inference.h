#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "model/model.h"
#include "server/usage/schemas.h"

namespace opkiln {

// A node with the type of each argument. It lasts as long as the visit.
struct TypedNode {
  const model::Node& node;
  const Schema* schema;  // Null for an unknown operator.
  std::span<const ValueType> inputs, outputs;
  int64_t times;                     // How many nodes it stands for: more than one only in a shared body.
  std::span<const ValueType> types;  // Of all values so far, by id.
};

// Visits every node of every graph once, a subgraph's nodes before the node that holds it. A type that
// neither the file nor a schema gives is kAnyType; none is guessed. A shared body is visited last, once for
// each set of types that it is called with. Returns the types of all values, by id. Throws Error
// (kOverLimit).
std::vector<ValueType> infer_types(const model::Model& model, FunctionRef<void(const TypedNode&)> visit);

}  // namespace opkiln
