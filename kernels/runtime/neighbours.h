#pragma once

#include "runtime/effect.h"
#include "runtime/facet.h"

namespace opkiln {

class Program;

// The graph around a node, for the few kernels that compute other nodes along with their own.
class Neighbours : Facet {
 public:
  using Facet::Facet;

  const model::Model& model() const;

  // The body of a Loop or the like, with no trace yet. It sees the values that it captures.
  Program& subgraph(const char* attribute);

  // What the next node would do to an output 0 of this type and shape, if that node alone reads it and has
  // all its other inputs ready.
  Effect follower(ElementType type, const Shape& shape);

  // From now on the follower's outputs are this node's, and follower() asks the one after it.
  void absorb_follower();

  // For the kernel of a pattern: what that has noted of the nodes which it stands for.
  template <class T>
  const T& detail() const {
    return *static_cast<const T*>(detail());
  }

 private:
  const void* detail() const;
};

}  // namespace opkiln
