#pragma once

#include "base/step.h"

namespace opkiln {

// For the code around the kernels, which knows when contents are in place: the runtime and the library's
// border. No operator includes this file, and the linter holds that.
struct Privileged {
  [[gnu::always_inline]] static Step step(const Crew* crew = nullptr) { return Step(crew); }

  template <class T>
  [[gnu::always_inline]] static T* open(Handle<T> handle) {
    return step().open(handle);
  }

  [[gnu::always_inline]] static Handle<void> start_of(Location& location) { return {&location, 0}; }
  [[gnu::always_inline]] static Location* location_of(Source<void> handle) { return handle.location_; }
  [[gnu::always_inline]] static Handle<char> writable(Source<void> handle) {
    return {handle.location_, handle.offset_};
  }
};

}  // namespace opkiln
