// The build includes this before every source that Clang compiles.
#pragma once

// Or a failed check in a header would call into libc++'s binary, which the library does not link.
#define _LIBCPP_VERBOSE_ABORT(...) __builtin_trap()

#include <type_traits>

// What libc++ 13, in Emscripten 3.1.6, lacks of C++20.
#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 14000
_LIBCPP_BEGIN_NAMESPACE_STD

template <class To, class From>
constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

// Its span takes only containers that have `data` and `size`, rather than any contiguous range.
template <class Range>
concept HasSize = requires(Range& range) {
  range.size();
};
template <class Range>
concept BareRange = is_pointer_v<decltype(declval<Range&>().begin())> && !HasSize<Range>;

template <BareRange Range>
constexpr auto data(const Range& range) {
  return range.begin();
}
template <BareRange Range>
constexpr size_t size(const Range& range) {
  return range.end() - range.begin();
}

_LIBCPP_END_NAMESPACE_STD
#endif
