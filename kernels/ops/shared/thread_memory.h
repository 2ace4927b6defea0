#pragma once

#include "runtime/context.h"

namespace opkiln {

// As Steps::run_parallel, for a `body(Step, first, last, T* memory)` that needs `size` elements to itself.
template <class T, class Body>
void run_with_thread_memory(Context& context, int64_t count, int64_t cost, int64_t size, const Body& body) {
  if (count == 0) return;
  const int64_t shares = count < context.steps.threads() ? count : context.steps.threads();
  const int64_t stride = (size + 15) & ~int64_t{15};  // No two threads write to one cache line.
  const Handle<T> memory = context.memory.temporary<T>(Shape{shares, stride}.count());
  context.steps.run_parallel(shares, count / shares * cost, [=](Step step, int64_t first, int64_t last) {
    body(step, first * count / shares, last * count / shares, step.open(memory) + first * stride);
  });
}

}  // namespace opkiln
