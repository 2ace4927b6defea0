#pragma once

#include <functional>
#include <system_error>

namespace opkiln {

// Asked now and then during long work. Once it says yes, the work throws std::system_error (ECANCELED).
using ShouldStop = std::function<bool()>;

inline bool never() { return false; }

inline void heed(const ShouldStop& should_stop) {
  if (should_stop()) throw std::system_error(ECANCELED, std::generic_category());
}

}  // namespace opkiln
