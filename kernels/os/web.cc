// WebAssembly under web/opkiln.mjs: one thread, no files and no clock, and pages that are never given back.
#include <cstdlib>
#include <cstring>

#include "os/os.h"

#if defined(__wasm__)
#define OPKILN_FROM_JAVASCRIPT(name) [[clang::import_module("opkiln"), clang::import_name(name)]]
#else
#define OPKILN_FROM_JAVASCRIPT(name)
#endif

// WebAssembly has no longjmp of its own, so an exception of JavaScript does the jumping.
extern "C" {

struct opkiln_work {
  void (*function)(const void*);
  const void* argument;
};

// Calls opkiln_perform(work), and returns whether that returned.
OPKILN_FROM_JAVASCRIPT("attempt") bool opkiln_attempt(const opkiln_work* work);
OPKILN_FROM_JAVASCRIPT("leave") [[noreturn]] void opkiln_leave();

void opkiln_perform(const opkiln_work* work) { work->function(work->argument); }
}

namespace opkiln::os {
namespace {

void* value_of_the_thread = nullptr;

}  // namespace

void* allocate(size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, kAlignment, bytes) == 0 ? memory : nullptr;
}

void deallocate(void* memory) { std::free(memory); }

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

bool start(Thread&, void* (*)(void*), void*) { return false; }
void join(Thread&) {}
void yield() {}
int process_id() { return 0; }
void lock(Mutex&) {}
void unlock(Mutex&) {}
void wait(Condition&, Mutex&) {}
void wake_all(Condition&) {}

void* thread_value() { return value_of_the_thread; }
void set_thread_value(void* value) { value_of_the_thread = value; }

bool catch_jump(void*&, void (*work)(const void*), const void* argument) {
  // This gives the function a frame, and leaving that resets the stack pointer, which a jump does not.
  const opkiln_work on_the_stack = {work, argument};
  return opkiln_attempt(&on_the_stack);
}

void jump(void*) { opkiln_leave(); }

int64_t nanoseconds() { return 0; }

}  // namespace opkiln::os
