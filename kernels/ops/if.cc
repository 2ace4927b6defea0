#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kIf{.id = "If"};

// The chosen branch has run by now, inline (runtime/program_layout.cc). This hands its outputs on.
void join_branches(Context& context) {
  const int first = context.read_integer(0) != 0 ? 1 : 1 + context.output_count();
  for (int i = 0; i < context.output_count(); ++i) context.forward(i, context.value(first + i));
}

}  // namespace

OPKILN_KERNEL(If, join_branches);

}  // namespace opkiln
