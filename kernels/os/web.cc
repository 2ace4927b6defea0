// WebAssembly under web/opkiln.mjs: no files, pages that are never given back, and threads that JavaScript
// has made beforehand, each an instance of the module on the same memory.
#include <cstdlib>
#include <cstring>

#include "os/javascript.h"
#include "os/os.h"

// WebAssembly has no longjmp of its own, so an exception of JavaScript does the jumping.
extern "C" {

struct opkiln_work {
  void (*function)(const void*);
  const void* argument;
};

struct opkiln_thread {
  void* (*main)(void*);
  void* argument;
};

// Calls opkiln_perform(work), and returns whether that returned.
OPKILN_FROM_JAVASCRIPT("attempt") bool opkiln_attempt(const opkiln_work* work);
OPKILN_FROM_JAVASCRIPT("leave") [[noreturn]] void opkiln_leave();
OPKILN_FROM_JAVASCRIPT("now") double opkiln_milliseconds();
OPKILN_FROM_JAVASCRIPT("nap") void opkiln_nap();  // As briefly as it can, if this thread may block.
// Has a worker call opkiln_set_stack(stack), and then opkiln_serve(thread).
OPKILN_FROM_JAVASCRIPT("start") void opkiln_start(const opkiln_thread* thread, void* stack);
OPKILN_FROM_JAVASCRIPT("external")
const uint8_t* opkiln_external(const char* location, double offset, size_t bytes);

void opkiln_perform(const opkiln_work* work) { work->function(work->argument); }
void opkiln_serve(const opkiln_thread* thread) { thread->main(thread->argument); }

void* opkiln_allocate(size_t bytes) { return opkiln::os::allocate(bytes); }
void opkiln_deallocate(void* memory) { opkiln::os::deallocate(memory); }
}

#if defined(__wasm__)

// Each instance has its own globals, so they serve as a thread's registers.
asm(".globaltype __stack_pointer, i32\n"
    ".globaltype opkiln_thread_value, i32\n"
    "opkiln_thread_value:\n");

extern "C" void opkiln_set_stack(void* top) {
  asm volatile("local.get %0\nglobal.set __stack_pointer" ::"r"(top));
}

namespace opkiln::os {

void* thread_value() {
  void* value = nullptr;
  asm volatile("global.get opkiln_thread_value\nlocal.set %0" : "=r"(value));
  return value;
}

void set_thread_value(void* value) {
  asm volatile("local.get %0\nglobal.set opkiln_thread_value" ::"r"(value));
}

// Only workers wait, which a page's own thread may not. The word counts the wakings.
void wait(Condition& condition, Mutex& mutex) {
  int* const word = reinterpret_cast<int*>(&condition);
  const int seen = __atomic_load_n(word, __ATOMIC_SEQ_CST);
  unlock(mutex);
  __builtin_wasm_memory_atomic_wait32(word, seen, -1);
  lock(mutex);
}

void wake_all(Condition& condition) {
  int* const word = reinterpret_cast<int*>(&condition);
  __atomic_add_fetch(word, 1, __ATOMIC_SEQ_CST);
  __builtin_wasm_memory_atomic_notify(word, UINT32_MAX);
}

}  // namespace opkiln::os

#endif

namespace opkiln::os {
namespace {

constexpr size_t kStackBytes = 1 << 20;  // As the first thread's, in cmake/formats/wasm.json.

Mutex heap;  // The C library is that for one thread.

}  // namespace

void* allocate(size_t bytes) {
  void* memory = nullptr;
  lock(heap);
  const int problem = posix_memalign(&memory, kAlignment, bytes);
  unlock(heap);
  return problem == 0 ? memory : nullptr;
}

void deallocate(void* memory) {
  lock(heap);
  std::free(memory);
  unlock(heap);
}

// Address space is memory here.
void* reserve_pages(size_t bytes) {
  void* memory = allocate(bytes);
  return memory != nullptr ? std::memset(memory, 0, bytes) : nullptr;
}
bool commit_pages(void*, size_t) { return true; }
void decommit_pages(void* start, size_t bytes) { std::memset(start, 0, bytes); }
void release_pages(void* reserved, size_t) { deallocate(reserved); }

Mapping map_file(const char*) { return {.problem = "WebAssembly has no files"}; }
void unmap_file(const uint8_t*, size_t) {}
void evict(const uint8_t*, size_t) {}
bool resolve_path(const char*, char*) { return false; }

const uint8_t* external_data(const char* location, uint64_t offset, size_t bytes) {
  return opkiln_external(location, static_cast<double>(offset), bytes);
}

// A worker serves one thread, and JavaScript ends it with the session and its memory.
bool start(Thread&, void* (*main)(void*), void* argument) {
  auto* thread = static_cast<opkiln_thread*>(allocate(kStackBytes));
  if (thread == nullptr) return false;
  *thread = {main, argument};
  opkiln_start(thread, reinterpret_cast<char*>(thread) + kStackBytes);
  return true;
}
void join(Thread&) {}
void yield() { opkiln_nap(); }
int process_id() { return 0; }

// Threads contend for a lock only for moments.
void lock(Mutex& mutex) {
  while (__atomic_test_and_set(reinterpret_cast<bool*>(&mutex), __ATOMIC_ACQUIRE)) continue;
}
void unlock(Mutex& mutex) { __atomic_clear(reinterpret_cast<bool*>(&mutex), __ATOMIC_RELEASE); }

bool catch_jump(void*&, void (*work)(const void*), const void* argument) {
  // This gives the function a frame, and leaving that resets the stack pointer, which a jump does not.
  const opkiln_work on_the_stack = {work, argument};
  return opkiln_attempt(&on_the_stack);
}

void jump(void*) { opkiln_leave(); }

int64_t nanoseconds() { return static_cast<int64_t>(opkiln_milliseconds() * 1e6); }

}  // namespace opkiln::os
