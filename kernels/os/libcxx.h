// The build includes this before every source that Clang compiles.
#pragma once

// Or a failed check in a header would call into libc++'s binary, which the library does not link.
#define _LIBCPP_VERBOSE_ABORT(...) __builtin_trap()

#include <type_traits>

// What libc++ 13, in Emscripten 3.1.6, lacks of C++20.
#if defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 14000
#include <algorithm>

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

// It has no algorithms on ranges. These are the ones that differ from those on iterators only in that.
namespace ranges {
#define OPKILN_ON_RANGES(name)                                     \
  constexpr auto name(auto&& range, auto&&... rest) {              \
    return std::name(std::begin(range), std::end(range), rest...); \
  }
OPKILN_ON_RANGES(all_of)
OPKILN_ON_RANGES(any_of)
OPKILN_ON_RANGES(none_of)
OPKILN_ON_RANGES(count)
OPKILN_ON_RANGES(count_if)
OPKILN_ON_RANGES(fill)
OPKILN_ON_RANGES(find)
OPKILN_ON_RANGES(find_if)
OPKILN_ON_RANGES(lower_bound)
OPKILN_ON_RANGES(upper_bound)
OPKILN_ON_RANGES(partition_point)
OPKILN_ON_RANGES(make_heap)
OPKILN_ON_RANGES(sort_heap)
#undef OPKILN_ON_RANGES

template <class Out>
struct Copied {
  Out out;
};
template <class Out>
constexpr Copied<Out> copy(auto&& range, Out out) {
  return {std::copy(std::begin(range), std::end(range), out)};
}
}  // namespace ranges

_LIBCPP_END_NAMESPACE_STD
#endif
