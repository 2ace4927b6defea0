#pragma once

#include <cstring>

#include "api/cpu.h"
#include "base/failure.h"
#include "include/opkiln.h"

namespace opkiln {

// Runs the work of one of the API's functions. `error` may be null.
inline bool report(opkiln_error* error, FunctionRef<void()> work) {
  Failure failure;
  const bool done = attempt(failure, work);
  static_assert(sizeof error->message == sizeof failure.message);
  if (!done && error != nullptr) std::memcpy(error->message, failure.message, sizeof failure.message);
  leave_vector_code();
  return done;
}

}  // namespace opkiln
