#include "runtime/neighbours.h"

#include "base/failure.h"
#include "runtime/context.h"
#include "runtime/node_trace.h"

namespace opkiln {

Program& Neighbours::subgraph(const char* attribute) {
  require_extra<Extra::kLoops>();
  const model::Node& node = *trace_.operation.node;
  const model::Attribute* found = model::Attributes(node).find(attribute);
  if (found == nullptr || found->graph == nullptr) fail("attribute %s must be a graph", attribute);
  Program& body = *trace_.operation.subgraphs[found - node.attributes.data()];
  body.forget();
  return body;
}

Effect Neighbours::follower(ElementType type, const Shape& shape) {
  if (trace_.constancy != Constancy::kVariable || !trace_.has_output(0)) return {};
  const model::ValueId result = trace_.last->outputs[0];
  Slot& slot = trace_.slot(result);
  Operation* next = slot.uses == 1 ? trace_.operation_at(slot.last_use) : nullptr;
  if (next == nullptr || next->kernel == nullptr || next->kernel->effect == nullptr ||
      !next->kernel->record->types[next->kernel->record->arguments[0].is_output ? 1 : 0].contains(type) ||
      next->outputs.size() != 1) {
    return {};
  }
  int fed_input = 0;
  for (int i = 0; i < std::ssize(next->inputs); ++i) {
    const model::ValueId id = next->inputs[i];
    if (id == result) {
      fed_input = i;
    } else if (id != model::kAbsent && trace_.slot(id).tensor.kind != Tensor::Kind::kTensor) {
      return {};
    }
  }

  // The follower sees a stand-in without memory, and takes the blame for its own faults.
  slot.tensor = {};
  slot.tensor.kind = Tensor::Kind::kTensor;
  slot.tensor.type = type;
  slot.tensor.shape = shape;
  slot.defined_at = trace_.position;
  NodeTrace theirs(trace_.program, *next, trace_.position);
  Context context(*next->node, next->kernel->record->attributes(), theirs);
  trace_.blame(*next);
  const Effect effect = next->kernel->effect(context, fed_input);
  trace_.blame(trace_.operation);
  slot.tensor = {};
  // What a gate may skip must not be traced before it.
  const bool is_chained = built_with(Extra::kFastPaths) && effect.kind == Effect::Kind::kStrips;
  for (int at = trace_.position; is_chained && at < slot.last_use; ++at) {
    if (trace_.operation_at(at)->kernel == nullptr) return {};
  }
  return effect;
}

const void* Neighbours::detail() const { return trace_.operation.detail; }

void Neighbours::absorb_follower() {
  trace_.last = trace_.operation_at(trace_.slot(trace_.last->outputs[0]).last_use);
  trace_.last->absorbed_at = trace_.position;
}

void Neighbours::hand_over(ElementType type, const Shape& shape, Layout layout, void* source) {
  trace_.define(0, {.kind = Tensor::Kind::kTensor, .type = type, .layout = layout, .shape = shape});
  absorb_follower();
  NodeTrace theirs(trace_.program, *trace_.last, trace_.position);
  theirs.handed = source;
  theirs.prepare();
  trace_.last = theirs.last;
}

void* Neighbours::handed() const { return trace_.handed; }

}  // namespace opkiln
