#pragma once

#include <cstdint>
#include <type_traits>

namespace opkiln {

// Calls `visit(bytes)`, with a constant for the common small sizes, so that a memcpy of that size is one
// move.
template <class Visitor>
[[gnu::always_inline]] inline void with_element_size(int64_t bytes, const Visitor& visit) {
  if (bytes == 1) return visit(std::integral_constant<int64_t, 1>());
  if (bytes == 4) return visit(std::integral_constant<int64_t, 4>());
  if (bytes == 8) return visit(std::integral_constant<int64_t, 8>());
  if (bytes == 16) return visit(std::integral_constant<int64_t, 16>());
  if (bytes == 2) return visit(std::integral_constant<int64_t, 2>());
  visit(bytes);
}

}  // namespace opkiln
