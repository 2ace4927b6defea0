// A model may ask for any amount of memory, and so of work. The library takes all of its memory through these
// two functions, which here refuse large requests: that keeps runs short, and tests the refusal too.
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

constexpr size_t kMaxBytes = 256 << 10;

extern "C" int posix_memalign(void** memory, size_t alignment, size_t bytes) noexcept {
  *memory = bytes <= kMaxBytes ? memalign(alignment, bytes) : nullptr;
  return *memory != nullptr ? 0 : ENOMEM;
}

extern "C" int mprotect(void* start, size_t bytes, int rights) noexcept {
  return bytes <= kMaxBytes ? static_cast<int>(syscall(SYS_mprotect, start, bytes, rights)) : -1;
}
