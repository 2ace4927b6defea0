#include "model/graph_builder.h"

#include "base/failure.h"
#include "base/word_list.h"
#include "model/reader.h"

namespace opkiln::model {

struct GraphBuilder::Step {
  enum class State : uint8_t { kNew, kOpen, kPlaced };

  Node node;
  std::span<const ValueId> unvisited;  // What it reads, through its subgraphs too.
  Step* next;                          // In the file's order.
  Step* waiting;                       // The step below it on the search's stack.
  State state;
};

// Nodes in a valid order stay as they are, and only the body of a loop has a use for its captures.
constexpr bool kSorts = built_with(Extra::kUnsortedNodes) || built_with(Extra::kLoops);

int checked_version(int64_t stored) {
  require(stored >= 0 && stored <= INT32_MAX, "the version of an opset is out of range");
  return static_cast<int>(stored);
}

void take_metadata(std::string_view key, std::string_view value, Model& model) {
  if (!equals(key, "nchwc_block_size")) return;
  model.nchwc_block_size = equals(value, "8") ? 8 : equals(value, "16") ? 16 : 0;
}

GraphBuilder::GraphBuilder(Store& store, Arena& scratch) : store_(store), scratch_(scratch), names_(scratch) {
  slots_.push(scratch_, {.value = {.name = ""}, .is_input = true});
}

void GraphBuilder::descend() {
  require(++depth_ <= kMaxNesting, "over the limit: subgraphs and function calls nest more than 64 deep");
}

void GraphBuilder::require_room(size_t nodes) const {
  require(nodes <= kMaxNodes - nodes_, "over the limit of 2,000,000 nodes after inlining");
}

ValueId GraphBuilder::define(const Scope& scope, std::string_view name) {
  if (name.empty()) return kAbsent;
  store_.spend(4 * sizeof(Slot));  // With its share of the name table, and what growing leaves behind.
  alias(scope, name, slots_.size());
  slots_.push(scratch_, {.value = {.name = store_.copy(name)}});
  return slots_.size() - 1;
}

void GraphBuilder::alias(const Scope& scope, std::string_view name, ValueId id) {
  store_.spend(sizeof(Slot));
  uint32_t& entry = names_.at(scope.id, name);
  if (entry != 0) fail("value '%s' is defined twice", store_.copy(name).data());
  entry = id + 1;
}

ValueId GraphBuilder::find_local(const Scope& scope, std::string_view name) {
  store_.spend(name.size());
  const uint32_t entry = names_.find(scope.id, name);
  return entry != 0 ? entry - 1 : kAbsent;
}

ValueId GraphBuilder::resolve(const Scope& scope, std::string_view name) {
  if (name.empty()) return kAbsent;
  store_.spend(name.size());
  for (const Scope* visible = &scope; visible != nullptr; visible = visible->outer) {
    if (const uint32_t entry = names_.find(visible->id, name)) return entry - 1;
  }
  fail("value '%s' is read but never defined", store_.copy(name).data());
}

void GraphBuilder::add_initializer(const Scope& scope, const Tensor& tensor) {
  if (tensor.name.empty()) return;
  const ValueId known = find_local(scope, tensor.name);
  value(known != kAbsent ? known : define(scope, tensor.name)).initializer = &tensor;
}

ValueId GraphBuilder::add_input(Draft& draft, const Scope& scope, std::string_view name) {
  require(!name.empty(), "an input of a graph has no name");
  ValueId id = find_local(scope, name);
  const bool overridable = value(id).initializer != nullptr;
  if (overridable) {
    use_extra<Extra::kOverrides>(store_.extras);
  } else {
    id = define(scope, name);
  }
  slots_[id].is_input = true;
  return (overridable ? draft.overridable : draft.inputs).push(scratch_, id);
}

const Type** GraphBuilder::untyped(const Scope& scope, std::string_view name) {
  const ValueId id = find_local(scope, name);
  return id != kAbsent && value(id).type == nullptr ? &value(id).type : nullptr;
}

std::string_view GraphBuilder::domain(std::string_view name) {
  return name.empty() ? kOnnxDomain : store_.copy(name);
}

void GraphBuilder::add_node(Draft& draft, const Node& node) {
  require(!node.op.empty(), "a node has no operator");
  require_room(1);
  ++nodes_;
  Step& step = scratch_.array<Step>(1)[0];
  step.node = node;
  if (node.name.empty()) step.node.name = value(node.outputs.empty() ? kAbsent : node.outputs[0]).name;
  check_order(node.inputs);
  for (const ValueId output : node.outputs) slots_[output].producer = &step;
  if (kSorts) step.unvisited = reads_of(node);
  (draft.last != nullptr ? draft.last->next : draft.first) = &step;
  draft.last = &step;
  ++draft.size;
}

void GraphBuilder::check_order(std::span<const ValueId> reads) {
  for (const ValueId id : reads) {
    if (!slots_[id].is_input && !is_written(id)) use_extra<Extra::kUnsortedNodes>(store_.extras);
  }
}

std::span<const ValueId> GraphBuilder::reads_of(const Node& node) {
  List<ValueId> reads;
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& graph : std::span(attribute.graph, attribute.graph_count)) {
      for (const ValueId id : graph.captures) reads.push(scratch_, id);
    }
  }
  if (reads.empty()) return node.inputs;
  for (const ValueId id : node.inputs) reads.push(scratch_, id);
  return reads.span();
}

Graph GraphBuilder::finish(const Draft& draft, std::span<const ValueId> outputs) {
  for (const ValueId output : outputs) require(output != kAbsent, "an output of a graph has no name");
  check_order(outputs);
  const std::span<Node> nodes = store_.array<Node>(draft.size);
  Graph graph = {nodes, keep(draft.inputs), {}, outputs};
  graph.overridable = keep(draft.overridable);
  if (kSorts) {
    graph.captures = sort(draft, outputs, nodes.data());
  } else {
    Node* next = nodes.data();
    for (const Step* step = draft.first; step != nullptr; step = step->next) *next++ = step->node;
  }
  return graph;
}

// A depth-first search from each node in turn, and last from a root that reads the graph's outputs. Returns
// the captures.
std::span<const ValueId> GraphBuilder::sort(const Draft& draft, std::span<const ValueId> outputs,
                                            Node* nodes) {
  Step& root = scratch_.array<Step>(1)[0];
  root.unvisited = outputs;
  if (draft.last != nullptr) draft.last->next = &root;

  List<ValueId> captures;
  for (Step* start = draft.first != nullptr ? draft.first : &root; start != nullptr; start = start->next) {
    for (Step* step = start; step != nullptr && step->state != Step::State::kPlaced;) {
      step->state = Step::State::kOpen;
      if (step->unvisited.empty()) {
        step->state = Step::State::kPlaced;
        if (step != &root) *nodes++ = step->node;
        step = step->waiting;
        continue;
      }
      const ValueId id = step->unvisited[0];
      step->unvisited = step->unvisited.subspan(1);
      Slot& slot = slots_[id];
      if (id < draft.first_value) {
        if (id != kAbsent && slot.captured_by != &root) captures.push(scratch_, id);
        slot.captured_by = &root;
      } else if (Step* producer = slot.producer;
                 producer != nullptr && producer->state != Step::State::kPlaced) {
        if (producer->state == Step::State::kOpen) {
          fail("the graph has a cycle through node '%s'", producer->node.name.data());
        }
        producer->waiting = step;
        step = producer;
      }
    }
  }
  return keep(captures);
}

std::span<const ValueId> GraphBuilder::keep(const List<ValueId>& ids) {
  const std::span<ValueId> kept = store_.array<ValueId>(ids.size());
  for (size_t i = 0; i < kept.size(); ++i) kept[i] = ids[i];
  return kept;
}

std::span<const Value> GraphBuilder::finish_values() {
  const std::span<Value> values = store_.array<Value>(slots_.size());
  for (size_t id = 0; id < values.size(); ++id) values[id] = slots_[id].value;
  return values;
}

}  // namespace opkiln::model
