// Lays a graph out as a flat list of operations, once, at load.
#include "base/failure.h"
#include "model/attributes.h"
#include "runtime/admission.h"
#include "runtime/audit.h"
#include "runtime/weights.h"

namespace opkiln {
namespace {

using model::ValueId;

std::span<const ValueId> joined(Arena& arena, std::span<const ValueId> first,
                                std::span<const ValueId> second) {
  const std::span<ValueId> all = arena.array<ValueId>(first.size() + second.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i < first.size() ? first[i] : second[i - first.size()];
  return all;
}

}  // namespace

Program::Program(Environment& environment, const model::Graph& graph)
    : environment_(environment),
      graph_(graph),
      input_memory_(environment.arena.array<Arena*>(graph.inputs.size())),
      outputs_(environment.arena.array<Tensor>(graph.outputs.size())),
      memory_(environment.arena.child()) {
  for (Arena*& memory : input_memory_) memory = &environment.arena.child();
  append(graph);
  find_lifetimes();
  if constexpr (kChecked) audit_ = &environment.arena.make(Audit(*this));
}

void Program::append(const model::Graph& graph) {
  for (const model::Node& node : graph.nodes) {
    Operation operation = {.node = &node,
                           .kernel = &admit(node, environment_),
                           .inputs = node.inputs,
                           .outputs = node.outputs,
                           .absorbed_at = -1};
    if (node.op == "If") {
      append_branches(operation);
    } else {
      load_attributes(operation);
    }
    operations_.push(environment_.arena, operation);
  }
}

// The If itself follows its branches. It reads the condition, then the outputs of one, then of the other.
void Program::append_branches(Operation& operation) {
  const model::Node& node = *operation.node;
  for (const bool condition : {true, false}) {
    const model::Attribute* branch = model::Attributes(node).find(condition ? "then_branch" : "else_branch");
    if (node.inputs.size() != 1 || branch == nullptr || branch->graph == nullptr ||
        branch->graph->outputs.size() != node.outputs.size()) {
      fail_at(node, "it needs a condition, and two branches with as many outputs as its own");
    }
    const int gate = end();
    operations_.push(environment_.arena,
                     {.node = &node, .inputs = node.inputs, .opens_on = condition, .absorbed_at = -1});
    append(*branch->graph);
    operations_[gate].gated = end() - gate - 1;
    operation.inputs = joined(environment_.arena, operation.inputs, branch->graph->outputs);
  }
}

// What a subgraph captures counts as further inputs, which keeps it alive.
void Program::load_attributes(Operation& operation) {
  Arena& arena = environment_.arena;
  const std::span<const model::Attribute> attributes = operation.node->attributes;
  for (size_t i = 0; i < attributes.size(); ++i) {
    if (const model::Tensor* stored = attributes[i].tensor) {
      Tensor& decoded = arena.make(load_weight(*stored, environment_.folder, arena));
      operation.kept.push(arena, {{.kind = &attributes[i]}, 0, &decoded});
    }
    const model::Graph* graph = attributes[i].graph;
    if (graph == nullptr) continue;
    if (operation.subgraphs.empty()) operation.subgraphs = arena.array<Program*>(attributes.size());
    operation.subgraphs[i] = new (arena.allocate(1, sizeof(Program))) Program(environment_, *graph);
    operation.inputs = joined(arena, operation.inputs, graph->captures);
  }
}

void Program::find_lifetimes() {
  const auto use = [&](std::span<const ValueId> ids, int position) {
    for (ValueId id : ids) {
      if (slot(id).owner != this) continue;
      slot(id).last_use = position;
      ++slot(id).uses;
    }
  };
  const auto own = [&](std::span<const ValueId> ids, int position) {
    for (ValueId id : ids) {
      if (id != model::kAbsent)
        slot(id) = {.owner = this, .last_use = position, .foreseen = slot(id).foreseen};
    }
  };
  own(graph_.inputs, 0);
  for (int position = 0; position < end(); ++position) {
    use(operations_[position].inputs, position);
    own(operations_[position].outputs, position);
  }
  use(graph_.outputs, end());
}

}  // namespace opkiln
