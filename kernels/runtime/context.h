// What a kernel sees of its node while the graph is traced (program.h).
//
// A kernel is one function that goes through the members below in their order: it looks at its inputs, reads
// its parameters, makes its outputs, takes memory and records steps. Only the steps are repeated in later
// runs. Bad input calls `fail`.
#pragma once

#include "model/attributes.h"
#include "runtime/inputs.h"
#include "runtime/memory.h"
#include "runtime/neighbours.h"
#include "runtime/outputs.h"
#include "runtime/steps.h"

namespace opkiln {

struct Context {
  Context(const model::Node& node, std::string_view understood, NodeTrace& trace)
      : attributes(node, understood),
        version(node.version),
        inputs(trace),
        parameters(trace),
        outputs(trace),
        memory(trace),
        steps(trace),
        neighbours(trace) {}

  const model::Attributes attributes;
  const int version;  // Compare it with the opset in which a behaviour began: `version >= 13`.
  Inputs inputs;
  Parameters parameters;
  Outputs outputs;
  Memory memory;
  Steps steps;
  Neighbours neighbours;
};

}  // namespace opkiln
