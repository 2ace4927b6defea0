// base/failure.h for WebAssembly, which has no longjmp of its own: an exception of JavaScript does the
// jumping.
#include "base/failure.h"

#include <cstdarg>
#include <cstdio>

#if defined(__wasm__)
#define OPKILN_FROM_JAVASCRIPT(name) [[clang::import_module("opkiln"), clang::import_name(name)]]
#else
#define OPKILN_FROM_JAVASCRIPT(name)
#endif

extern "C" {

// Calls opkiln_perform(work), and returns whether that returned.
OPKILN_FROM_JAVASCRIPT("attempt") bool opkiln_attempt(const opkiln::FunctionRef<void()>* work);
OPKILN_FROM_JAVASCRIPT("leave") [[noreturn]] void opkiln_leave();

void opkiln_perform(const opkiln::FunctionRef<void()>* work) { (*work)(); }
}

namespace opkiln {
namespace {

Failure* innermost = nullptr;

}  // namespace

bool attempt(Failure& failure, FunctionRef<void()> work) {
  // The copy gives this function a frame, and leaving that resets the stack pointer, which a jump does not.
  const FunctionRef<void()> on_the_stack = work;
  Failure* outer = innermost;
  innermost = &failure;
  const bool done = opkiln_attempt(&on_the_stack);
  innermost = outer;
  return done;
}

void fail(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(innermost->message, sizeof(Failure::message), format, arguments);
  va_end(arguments);
  opkiln_leave();
}

}  // namespace opkiln
