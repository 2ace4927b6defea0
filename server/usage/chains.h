// The patterns that are chains of operators, and an automaton that finds them all in one pass each way.
#pragma once

#include <bitset>
#include <span>
#include <string_view>
#include <vector>

#include "server/usage/pattern.h"

namespace opkiln {

// What a node's inputs are, beyond their types.
enum class Operands : uint8_t {
  kVariable,
  kConstant,  // One may be a constant, at least once constants are folded.
  kScalar,    // That constant may be a single number, such as the 0 or 1 that makes the node idle.
};

// One bit for each step of each chain, on one side of the node that the chain is about.
using Steps = std::bitset<128>;

// What one kind of node does to the steps that have been taken, on the way to it.
struct Stepper {
  Steps takes, skips, first;

  // Shift-and: a step is taken if it is a chain's first or the one before it was.
  Steps after(const Steps& before) const { return (((before << 1) | first) & takes) | (before & skips); }
};

// The part that one kind of node can play in the chains.
struct Role {
  struct Centre {
    Pattern pattern;
    Steps upstream, downstream;  // The last step on each side, where the chain has that side.
  };

  Stepper downwards, upwards;
  std::vector<Centre> centres;
  bool may_vanish = false;
};

// Operators of ONNX and of com.microsoft that have one name play the same part.
Role role_of(std::string_view op, Operands operands);

// Whether ONNX Runtime may run the operator's function body, of several nodes, even for float.
bool is_composite(std::string_view op);

}  // namespace opkiln
