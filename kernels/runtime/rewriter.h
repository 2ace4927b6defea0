// A graph at load, as the patterns in patterns/ see it. They put one operation in the place of several nodes.
#pragma once

#include "runtime/program.h"

namespace opkiln {

class Rewriter {
 public:
  using Pattern = void (*)(Rewriter& graph, const model::Node& node);

  // Tries each pattern in turn on all nodes. `operations` has one for each node, and is replaced.
  static void apply(std::span<const Pattern> patterns, Environment& environment, const model::Graph& graph,
                    List<Operation>& operations);

  // Null if there is none in this graph, or if it has been replaced. A graph's output has a further reader.
  const model::Node* maker(model::ValueId value) const;
  const model::Node* last_reader(model::ValueId value) const;
  const model::Node* only_reader(model::ValueId value) const {
    return readers(value) == 1 ? last_reader(value) : nullptr;
  }

  // Whether it is the first input of such a node of this graph. That looks at them all.
  bool is_read_by(model::ValueId value, std::string_view op) const;

  // kUndefined if the file does not show it.
  ElementType type(model::ValueId value) const;

  // Null for all but an initializer that no run can override. Only a small one has contents.
  const Tensor* weight(model::ValueId value) const;
  Contents contents(const Tensor& weight) const;
  bool has_halves(model::ValueId value) const;  // See Inputs.

  struct Replacement {
    const char* name;  // Stands for the operator in profiles and messages.
    std::span<const model::ValueId> inputs;
    void (*kernel)(Context&);  // Makes the last node's output.
    void* detail;              // From keep(), for OwnNode::detail.
    bool may_fall_back;        // If the kernel then returns without an output, the nodes run instead.
    const model::Node* like;   // Whose attributes and opset the kernel sees, if any.
    Effect (*effect)(Context&, int fed_input);  // On floats.
  };

  // Does nothing, and returns false, if another node reads what these pass between them.
  bool replace(std::span<const model::Node*> nodes, const Replacement& replacement);

  // Drops the node that makes a value, if replacements have left that without a reader.
  void remove_if_unread(model::ValueId value);

  template <class T>
  void* keep(const T& detail) {
    return &environment_.arena.make(detail);
  }

 private:
  struct Fate;

  Rewriter(Environment& environment, const model::Graph& graph);
  const model::Node* node_at(int index) const;
  Link& link(model::ValueId value) const;
  int& readers(model::ValueId value) const;
  void remove(const model::Node& node);

  Environment& environment_;
  const model::Graph& graph_;
  Fate* fates_;  // By node.
};

}  // namespace opkiln
