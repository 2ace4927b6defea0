#pragma once

#include <functional>

namespace opkiln {

// Asked now and then during a long wait: whether the caller has gone.
using Abandoned = std::function<bool()>;

inline bool never() { return false; }

}  // namespace opkiln
