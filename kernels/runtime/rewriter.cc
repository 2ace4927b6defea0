#include "runtime/rewriter.h"

#include <utility>

#include "base/privileged.h"
#include "runtime/registry.h"

namespace opkiln {
namespace {

// A replacement is judged as the nodes that it stands for.
constexpr WholeRecord<1> kUnjudged = {
    .head = {.types = {kSingles}, .text_length = 1, .arguments = {{{-1}, {-1}, {-1}}}}};

// Likewise, but with the attributes of another kernel.
const KernelRecord* unjudged_like(const KernelRecord& other, Arena& arena) {
  auto* record = static_cast<KernelRecord*>(arena.allocate(1, sizeof other + other.text_length));
  *record = kUnjudged.head;
  record->text_length = other.text_length;
  record->signature_length = other.signature_length;
  std::memcpy(static_cast<void*>(record + 1), other.text().data(), other.text_length);
  return record;
}

}  // namespace

struct Link {
  const model::Graph* graph;  // Whose node makes the value. The rest are of that graph.
  int maker, last_reader;
  bool is_overridable;
};

struct Rewriter::Fate {
  bool is_taken;
  Operation* replacement;
  std::span<const model::Node*> originals;  // That it may fall back to.
};

Rewriter::Rewriter(Environment& environment, const model::Graph& graph)
    : environment_(environment),
      graph_(graph),
      fates_(environment.arena.array<Fate>(graph.nodes.size()).data()) {
  if (environment.links == nullptr) {
    environment.links = environment.arena.array<Link>(environment.slots.size()).data();
    for (const model::ValueId id : environment.model->graph.overridable) link(id).is_overridable = true;
  }
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const model::Node& node = graph.nodes[index];
    for (const model::ValueId value : node.inputs) {
      if (link(value).graph == &graph) link(value).last_reader = index;
    }
    for (const model::ValueId value : node.outputs) {
      if (value != model::kAbsent) link(value) = {&graph, index, -1, false};
    }
  }
}

void Rewriter::apply(std::span<const Pattern> patterns, Environment& environment, const model::Graph& graph,
                     List<Operation>& operations) {
  Rewriter rewriter(environment, graph);
  for (const Pattern pattern : patterns) {
    for (int index = 0; index < std::ssize(graph.nodes); ++index) {
      if (!rewriter.fates_[index].is_taken) pattern(rewriter, graph.nodes[index]);
    }
  }
  List<Operation> result;
  result.reserve(environment.arena, operations.size() + operations.size() / 4);
  for (size_t index = 0; index < operations.size(); ++index) {
    const Fate& fate = rewriter.fates_[index];
    if (!fate.is_taken) result.push(environment.arena, operations[index]);
    if (fate.replacement != nullptr) result.push(environment.arena, *fate.replacement);
    for (const model::Node* node : fate.originals)
      result.push(environment.arena, operations[node - graph.nodes.data()]);
  }
  operations = result;
}

Link& Rewriter::link(model::ValueId value) const { return environment_.links[value]; }

int& Rewriter::readers(model::ValueId value) const { return environment_.slots[value].readers; }

void Rewriter::remove(const model::Node& node) {
  fates_[&node - graph_.nodes.data()].is_taken = true;
  for (const model::ValueId input : node.inputs) --readers(input);
}

const model::Node* Rewriter::node_at(int index) const {
  return index >= 0 && !fates_[index].is_taken ? &graph_.nodes[index] : nullptr;
}

const model::Node* Rewriter::maker(model::ValueId value) const {
  return link(value).graph == &graph_ ? node_at(link(value).maker) : nullptr;
}

const model::Node* Rewriter::last_reader(model::ValueId value) const {
  return link(value).graph == &graph_ ? node_at(link(value).last_reader) : nullptr;
}

bool Rewriter::is_read_by(model::ValueId value, std::string_view op) const {
  for (const model::Node& node : graph_.nodes) {
    if (!node.inputs.empty() && node.inputs[0] == value && node.op == op) return true;
  }
  return false;
}

ElementType Rewriter::type(model::ValueId value) const {
  const ElementType foreseen = environment_.slots[value].foreseen;
  return foreseen != kUndefined ? foreseen : known_of(environment_.model->values[value]).type;
}

const Tensor* Rewriter::weight(model::ValueId value) const {
  const bool is_fixed =
      environment_.model->values[value].initializer != nullptr && !link(value).is_overridable;
  return is_fixed ? &environment_.slots[value].tensor : nullptr;
}

Contents Rewriter::contents(const Tensor& weight) const { return {Privileged::step(), weight}; }

bool Rewriter::has_halves(model::ValueId value) const {
  return weight(value) != nullptr && environment_.slots[value].has_halves();
}

void Rewriter::remove_if_unread(model::ValueId value) {
  if (const model::Node* node = maker(value); node != nullptr && readers(value) == 0) remove(*node);
}

bool Rewriter::replace(std::span<const model::Node*> nodes, const Replacement& replacement) {
  for (size_t i = 1; i < nodes.size(); ++i) {
    for (size_t at = i; at > 0 && nodes[at] < nodes[at - 1]; --at) std::swap(nodes[at], nodes[at - 1]);
  }
  const model::Node& last = *nodes.back();
  for (const model::Node* node : nodes.first(nodes.size() - 1)) {
    int others = readers(node->outputs[0]);
    for (const model::Node* other : nodes) {
      for (const model::ValueId input : other->inputs) others -= input == node->outputs[0] ? 1 : 0;
    }
    for (const model::ValueId input : replacement.inputs) others += input == node->outputs[0] ? 1 : 0;
    if (others != 0) return false;
  }

  Arena& arena = environment_.arena;
  for (const model::Node* node : nodes) {
    fates_[node - graph_.nodes.data()].is_taken = true;
    if (!replacement.may_fall_back) remove(*node);
  }
  for (const model::ValueId input : replacement.inputs) ++readers(input);
  Fate& fate = fates_[&last - graph_.nodes.data()];
  if (replacement.may_fall_back) fate.originals = arena.copy(nodes);
  model::Node& node =
      arena.make(replacement.like != nullptr ? *replacement.like
                                             : model::Node{.name = last.name, .domain = last.domain});
  const KernelRecord* record =
      replacement.like != nullptr ? unjudged_like(*find_kernel(node).record, arena) : &kUnjudged.head;
  node.op = replacement.name;
  node.inputs = arena.copy(replacement.inputs);
  node.outputs = last.outputs;
  fate.replacement = &arena.make(
      Operation{.node = &node,
                .kernel = &arena.make(Kernel{record, nullptr, replacement.kernel, replacement.effect}),
                .inputs = node.inputs,
                .outputs = node.outputs,
                .detail = replacement.detail,
                .skip_count = static_cast<int>(fate.originals.size())});
  return true;
}

}  // namespace opkiln
