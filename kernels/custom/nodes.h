// The nodes of a model that the app computes, and the operators that it has registered for them.
#pragma once

#include "include/opkiln_operators.h"
#include "runtime/custom.h"
#include "runtime/weights.h"

namespace opkiln {

// All sessions of a model share it.
struct CustomNode {
  bool is_registered() const { return registered.compute != nullptr; }

  const model::Node* source;
  model::Node renamed;  // Its operator is "DOMAIN:OP", which the runtime cannot take for one of its own.
  opkiln_node described;
  opkiln_operator registered;
  void* state;
  bool keeps_declared_shapes;
};

struct CustomNodes {
  List<CustomNode*> all;
  model::NameTable positions;  // In that list, from 1, by the bytes of `source`.
};

// Adds it if it is new. The weights are locked, or not yet shared.
CustomNode& custom_node(Weights& weights, const model::Node& node);

// Whether an output must have the shape that the model declares. ONNX Runtime does not ask that.
enum class DeclaredShapes { kBinding, kIgnored };

// Asks for the operator of each node that has none. Calls `fail`, naming the node, if that is null.
void register_operators(Weights& weights, FunctionRef<const opkiln_operator*(const model::Node&)> find,
                        DeclaredShapes shapes);

// ONNX spells its own domain in two ways.
bool is_domain(const char* name, std::string_view domain);

[[noreturn]] void fail_unregistered();

// For a callback that has returned 0.
[[noreturn]] void fail_as(opkiln_error& error);

}  // namespace opkiln
