// Lays a graph out as a flat list of operations, once, at load.
#include "base/word_list.h"
#include "model/attributes.h"
#include "runtime/admission.h"
#include "runtime/custom.h"

namespace opkiln {
namespace {

using model::ValueId;

std::span<const ValueId> joined(Arena& arena, std::span<const ValueId> first,
                                std::span<const ValueId> second) {
  const std::span<ValueId> all = arena.array<ValueId>(first.size() + second.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i < first.size() ? first[i] : second[i - first.size()];
  return all;
}

void count_readers(const model::Graph& graph, std::span<Slot> slots) {
  for (const model::Node& node : graph.nodes) {
    for (const ValueId id : node.inputs) ++slots[id].readers;
    for (const model::Attribute& attribute : node.attributes) {
      if (attribute.graph != nullptr) count_readers(*attribute.graph, slots);
    }
  }
  for (const ValueId id : graph.outputs) ++slots[id].readers;
}

}  // namespace

Program::Program(Environment& environment, const model::Graph& graph)
    : environment_(environment),
      graph_(graph),
      output_reader_{.node = environment.arena.array<model::Node>(1).data(), .inputs = graph.outputs},
      inputs_(environment.arena.array<Input>(graph.inputs.size())),
      outputs_(environment.arena.array<Tensor>(graph.outputs.size())),
      plan_(*this, environment.arena) {
  for (model::ValueId i = 0; i < inputs_.size(); ++i) {
    Buffer& buffer = inputs_[i].buffer;
    buffer.owner = &plan_;
    buffer.home = Buffer::Home::kInput;
    buffer.is_placed = true;
    buffer.border = i;
  }
  if (environment.programs.empty()) count_readers(graph, environment.slots);
  environment.programs.push(environment.arena, this);
  append(graph);
  find_lifetimes();
}

void Program::append(const model::Graph& graph) {
  List<Operation> own;
  own.reserve(environment_.arena, graph.nodes.size());
  for (const model::Node& node : graph.nodes) {
    const Kernel* kernel = &environment_.arena.make(find_kernel(node));
    Operation& operation =
        own.push(environment_.arena,
                 {.node = &node, .kernel = kernel, .inputs = node.inputs, .outputs = node.outputs});
    if constexpr (kHasCustomOperators) {
      if (kernel->record == nullptr) adopt_custom_node(operation, environment_);
    }
    if (environment_.is_first && operation.kernel == kernel) admit(node, *kernel, environment_);
  }
  rewrite(environment_, graph, own);

  // Up to the first If, the list is made in place.
  if (operations_.empty()) (operations_ = own).truncate(0);
  for (size_t i = 0; i < own.size(); ++i) {
    Operation operation = own[i];
    if (equals(operation.node->op, "If")) {
      if (operations_.data() == own.data()) operations_.reserve(environment_.arena, 2 * own.size());
      append_branches(operation);
    } else {
      load_bodies(operation);
    }
    operations_.push(environment_.arena, operation);
  }
}

// The verdict has checked the node. The If itself follows its branches. Its inputs are the condition, then
// the outputs of one, then of the other.
void Program::append_branches(Operation& operation) {
  require_extra<Extra::kSubgraphs>();
  const model::Node& node = *operation.node;
  operation.detail = &environment_.arena.make<bool>();
  for (const bool is_then : {true, false}) {
    const model::Attribute* branch = model::Attributes(node).find(is_then ? "then_branch" : "else_branch");
    const int start = end();
    operations_.push(
        environment_.arena,
        {.node = &node, .inputs = node.inputs, .detail = operation.detail, .is_then_branch = is_then});
    append(*branch->graph);
    operations_[start].skip_count = end() - start - 1;
    operation.inputs = joined(environment_.arena, operation.inputs, branch->graph->outputs);
  }
}

// What a body captures counts as further inputs, which keeps it alive.
void Program::load_bodies(Operation& operation) {
  Arena& arena = environment_.arena;
  const std::span<const model::Attribute> attributes = operation.node->attributes;
  for (size_t i = 0; i < attributes.size(); ++i) {
    const model::Graph* graph = attributes[i].graph;
    if (graph == nullptr) continue;
    require_extra<Extra::kLoops>();
    if (operation.subgraphs.empty()) operation.subgraphs = arena.array<Program*>(attributes.size());
    operation.subgraphs[i] = new (arena.allocate(1, sizeof(Program))) Program(environment_, *graph);
    operation.inputs = joined(arena, operation.inputs, graph->captures);
  }
}

void Program::find_lifetimes() {
  const auto note = [&](std::span<const ValueId> ids, int position, bool makes) {
    for (const ValueId id : ids) {
      if (makes && id != model::kAbsent) slot(id).owner = this;
      if (slot(id).owner == this) slot(id).last_use = position;
    }
  };
  note(graph_.inputs, 0, true);
  for (int position = 0; position < end(); ++position) {
    note(operations_[position].inputs, position, false);
    note(operations_[position].outputs, position, true);
  }
  note(graph_.outputs, end(), false);
}

}  // namespace opkiln
