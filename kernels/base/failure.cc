#include "base/failure.h"

#include <csetjmp>
#include <cstdarg>
#include <cstdio>

namespace opkiln {
namespace {

struct Landing {
  std::jmp_buf registers;
  Failure* failure;
  Landing* outer;
};

thread_local Landing* innermost = nullptr;

}  // namespace

bool attempt(Failure& failure, FunctionRef<void()> work) {
  Landing landing;
  landing.failure = &failure;
  landing.outer = innermost;
  innermost = &landing;
  if (setjmp(landing.registers) != 0) {
    innermost = landing.outer;
    return false;
  }
  work();
  innermost = landing.outer;
  return true;
}

void fail(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(innermost->failure->message, sizeof(Failure::message), format, arguments);
  va_end(arguments);
  std::longjmp(innermost->registers, 1);
}

}  // namespace opkiln
