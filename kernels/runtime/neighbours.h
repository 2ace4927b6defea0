#pragma once

#include "runtime/effect.h"
#include "runtime/facet.h"

namespace opkiln {

class Program;

// The graph around a node, for the few kernels that compute other nodes along with their own.
class Neighbours : Facet {
 public:
  using Facet::Facet;

  // The body of a Loop or the like, with no trace yet. It sees the values that it captures.
  Program& subgraph(const char* attribute);

  // What the next node would do to an output 0 of this type and shape, if that node alone reads it and has
  // all its other inputs ready.
  Effect follower(ElementType type, const Shape& shape);

  // From now on the follower's outputs are this node's, and follower() asks the one after it.
  void absorb_follower();

  // Traces the follower now, as a part of this node. Output 0 is a tensor without memory, so the follower
  // must get at its elements through `source`, which handed() gives it. That is null for any other node.
  void hand_over(ElementType type, const Shape& shape, Layout layout, void* source);
  void* handed() const;

  // For the kernel of a pattern: what that has noted of the nodes which it stands for.
  template <class T>
  const T& detail() const {
    return *static_cast<const T*>(detail());
  }

 private:
  const void* detail() const;
};

}  // namespace opkiln
