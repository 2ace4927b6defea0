#pragma once

#include "base/step.h"

namespace opkiln {

// For the code around the kernels, which knows when contents are in place: the runtime, the library's border
// and the microkernels. No operator includes this file, and the linter holds that.
struct Untraced {
  [[gnu::always_inline]] static Step step(const Crew* crew = nullptr) { return Step(crew); }

  template <class T>
  [[gnu::always_inline]] static T* open(Handle<T> handle) {
    return step().open(handle);
  }
};

}  // namespace opkiln
