#pragma once

#include "runtime/facet.h"

namespace opkiln {

class Program;

// What the loading of a node has left for its kernel.
class OwnNode : Facet {
 public:
  using Facet::Facet;

  // The body of a Loop or the like, with no plan yet. It sees the values that it captures.
  Program& subgraph(const char* attribute);

  // For the kernel of a pattern, what that has noted of the nodes which it stands for. For If, its condition.
  template <class T>
  const T& detail() const {
    return *static_cast<const T*>(detail());
  }

 private:
  const void* detail() const;
};

}  // namespace opkiln
