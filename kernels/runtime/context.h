// What a kernel sees while its graph is planned (program.h): its own node, and no other.
//
// A kernel is one function that goes through the members below in their order: it looks at its inputs, reads
// its parameters, makes its outputs, takes memory and records steps. Only the steps are repeated in later
// runs. Bad input calls `fail`.
#pragma once

#include "model/attributes.h"
#include "runtime/inputs.h"
#include "runtime/memory.h"
#include "runtime/outputs.h"
#include "runtime/own_node.h"
#include "runtime/steps.h"

namespace opkiln {

struct Context {
  explicit Context(Recorder& recorder);

  const model::Attributes attributes;
  const int version;  // Compare it with the opset in which a behaviour began: `version >= 13`.
  Inputs inputs;
  Parameters parameters;
  Outputs outputs;
  Memory memory;
  Steps steps;
  OwnNode node;
};

}  // namespace opkiln
