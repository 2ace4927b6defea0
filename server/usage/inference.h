#pragma once

#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "model/model.h"
#include "server/usage/schemas.h"

namespace opkiln {

// A node with the type of each argument, in the text of usage.h. It lasts as long as the visit.
struct TypedNode {
  const model::Node& node;
  const Schema* schema;  // Null for an unknown operator.
  std::span<const std::string_view> inputs, outputs;
};

// Visits every node of every graph once, a subgraph's nodes before the node that holds it. A type that
// neither the file nor a schema gives is kAnyType; none is guessed.
void infer_types(const model::Model& model, FunctionRef<void(const TypedNode&)> visit);

}  // namespace opkiln
