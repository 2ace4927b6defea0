// AddressSanitizer cannot see pieces within a chunk or a reservation. So it is told where each ends, and gets
// a gap after it to watch. Without it, all of this is nothing.
#pragma once

#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

namespace opkiln {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr size_t kGapBytes = 8;
inline void poison(const void* start, size_t bytes) { __asan_poison_memory_region(start, bytes); }
inline void unpoison(const void* start, size_t bytes) { __asan_unpoison_memory_region(start, bytes); }
#else
inline constexpr size_t kGapBytes = 0;
inline void poison(const void* /*start*/, size_t /*bytes*/) {}
inline void unpoison(const void* /*start*/, size_t /*bytes*/) {}
#endif

}  // namespace opkiln
