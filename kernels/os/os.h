// All that the library asks of an operating system. Each platform has one file beside this, and the
// folders above use only standard C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace opkiln::os {

// Memory

inline constexpr size_t kAlignment = 64;

// Aligned to kAlignment, or null. `deallocate` accepts null.
void* allocate(size_t bytes);
void deallocate(void* memory);

// A multiple of every platform's page.
inline constexpr size_t kLargestPage = size_t{64} << 10;

// Address space, or null. A part of it may be used once it is committed, and then reads as zeros. It takes
// memory from its first use until it is decommitted. Offsets and sizes are multiples of kLargestPage. In
// WebAssembly all that is reserved takes memory. Huge pages are not asked for: they save a run about 1%, and
// a virtual machine that has given them back to its host takes five times as long to fault them in.
void* reserve_pages(size_t bytes);
[[nodiscard]] bool commit_pages(void* start, size_t bytes);
void decommit_pages(void* start, size_t bytes);
void release_pages(void* reserved, size_t bytes);

// Files. Paths are UTF-8.

inline constexpr size_t kMaxPath = 4096;  // With its NUL.

#if defined(_WIN32)
inline constexpr char kSeparators[] = "/\\";
using NativeChar = wchar_t;
#else
inline constexpr char kSeparators[] = "/";
using NativeChar = char;
#endif

struct Mapping {
  const uint8_t* data;  // Null if it failed.
  size_t bytes;
  const char* problem;  // Why, as a phrase.
};

// A whole file, for reading.
Mapping map_file(const char* path);
void unmap_file(const uint8_t* data, size_t bytes);
// Gives back the memory of a part of a mapped file, which stays readable. It starts at the start of a page.
void evict(const uint8_t* start, size_t bytes);

// WebAssembly has no files. Instead it is handed each external tensor, which lasts until the next call; or
// null.
#if defined(__wasm__)
inline constexpr bool kHasFiles = false;
#else
inline constexpr bool kHasFiles = true;
#endif
const uint8_t* external_data(const char* location, uint64_t offset, size_t bytes);

// The absolute path of what exists, without links, and with '/' between its names. `resolved` has room for
// kMaxPath bytes.
[[nodiscard]] bool resolve_path(const char* path, char* resolved);
// A path as the system spells it, in UTF-8; null if it is none. The result may lie in `room`, of kMaxPath
// bytes.
const char* from_native(const NativeChar* path, char* room);
bool exists(const char* path);

// For programs. The first replaces main's arguments with ones in UTF-8; the last sets errno if it fails.
void decode_arguments(int& count, char**& words);
void make_folder(const char* path);
std::FILE* create_file(const char* path);

// Libraries

// Null if it cannot, with a phrase in `problem`.
void* load_library(const char* path, const char*& problem);
// Null if there is none. A null library is the program.
void* find_function(void* library, const char* name);
// Keeps this library in memory to the end, so that unloading it cannot pull the code from under its threads.
void stay_loaded();

// Threads

#if defined(_WIN32)
struct Thread {
  void* handle;
  void* (*main)(void*);
  void* argument;
};
struct Mutex {
  void* state = nullptr;
};
struct Condition {
  void* state = nullptr;
};
struct Once {
  void* state = nullptr;
};
#else
struct Thread {
  pthread_t handle;
};
struct Mutex {
  pthread_mutex_t state = PTHREAD_MUTEX_INITIALIZER;
};
struct Condition {
  pthread_cond_t state = PTHREAD_COND_INITIALIZER;
};
struct Once {
  pthread_once_t state = PTHREAD_ONCE_INIT;
};
#endif

// `thread` must stay where it is until it is joined.
[[nodiscard]] bool start(Thread& thread, void* (*main)(void*), void* argument);
void join(Thread& thread);
void yield();

// It differs in the child of a fork, which has none of the threads.
int process_id();

void lock(Mutex& mutex);
void unlock(Mutex& mutex);
void wait(Condition& condition, Mutex& mutex);
void wake_all(Condition& condition);
void call_once(Once& once, void (*work)());

// One pointer for each thread, at first null.
void* thread_value();
void set_thread_value(void* value);

// Runs `work`, and returns false if that called `jump` with what `landing` is set to here. Nothing is
// unwound.
bool catch_jump(void*& landing, void (*work)(const void*), const void* argument);
[[noreturn]] void jump(void* landing);

// Since some fixed moment.
int64_t nanoseconds();

// The CPU

// How many this process may use.
int cpu_count();
// The same, with the hardware threads of one core counted once.
int core_count();

// kDotProduct is `sdot`, and kInt8Matrices is `smmla` and `usdot`. For x86, see os/x86.h.
enum class ArmFeature { kNeon, kAtomics, kDotProduct, kInt8Matrices };
bool cpu_has(ArmFeature feature);

}  // namespace opkiln::os
