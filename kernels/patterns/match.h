// What the patterns share: a walk through a graph that remembers the nodes on its way.
#pragma once

#include "runtime/context.h"
#include "runtime/rewriter.h"

// Defines the pattern of a file's name. The function, a void(Match), is tried on each node of
// each graph, after the patterns whose names come earlier in the alphabet. `title` is for `opkiln size`.
//
// A library gets the pattern if it has each of the kernels in `needs`. There "A|B" is either, "*" is any part
// of an id, "A:x" is A with the type or the feature x, a name in lower case is a pattern that the library
// gets, and "speed" is any library that is not optimised for size.
#define OPKILN_PATTERN(name, title, needs, ...) \
  void name##_pattern(Rewriter& graph, const model::Node& node) { __VA_ARGS__(Match(graph, node)); }

namespace opkiln {

using model::kAbsent;
using model::ValueId;

// Copy it to try an alternative. A function that finds nothing gives null or kAbsent, and finds nothing in
// those.
class Match {
 public:
  Match(Rewriter& graph, const model::Node& start) : graph(graph), start(start), nodes_{&start} {}

  // Whether the walk starts at an operator of ONNX's own, with so many inputs.
  bool starts_at(std::string_view op, size_t inputs) const { return is(&start, op, inputs); }

  // These three add the node to the match. The first is for a value that nothing else reads.
  const model::Node* reader(ValueId value, std::string_view op, size_t inputs);
  const model::Node* last_reader(ValueId value, std::string_view op, size_t inputs);
  const model::Node* maker(ValueId value, std::string_view op, size_t inputs);

  // The x of a value that is op(x), or op(x, number). Add and Mul may have the number first.
  ValueId operand(ValueId value, std::string_view op);
  ValueId operand(ValueId value, std::string_view op, float number);

  // The float in a weight without axes, or else NaN.
  float scalar(ValueId value) const;
  bool is_about(ValueId value, float number) const;

  // The other input of a node with two.
  static ValueId beside(const model::Node& node, ValueId one) {
    return node.inputs[node.inputs[0] == one ? 1 : 0];
  }

  // The order that a Transpose which makes or reads the value gives its axes; empty if there is none.
  Shape transposition_before(ValueId& value);
  Shape transposition_after(ValueId& value);

  bool replace(const Rewriter::Replacement& replacement) {
    return graph.replace({nodes_, count_}, replacement);
  }

  Rewriter& graph;
  const model::Node& start;

 private:
  static constexpr size_t kMostNodes = 24;

  static bool is(const model::Node* node, std::string_view op, size_t inputs);
  const model::Node* add(const model::Node* node, std::string_view op, size_t inputs);
  Shape order_of(const model::Node* node);

  const model::Node* nodes_[kMostNodes];
  size_t count_ = 1;
};

}  // namespace opkiln
