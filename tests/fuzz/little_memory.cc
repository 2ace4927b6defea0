// A model may ask for any amount of memory, and so of work. The library takes all of its memory through this
// one function, which here refuses large requests: that keeps runs short, and tests the refusal too.
#include <malloc.h>

#include <cerrno>
#include <cstdlib>

extern "C" int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
  constexpr size_t kMaxBytes = 256 << 10;
  *memory = bytes <= kMaxBytes ? memalign(alignment, bytes) : nullptr;
  return *memory != nullptr ? 0 : ENOMEM;
}
