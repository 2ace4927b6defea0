#pragma once

#include "base/arena.h"
#include "base/function_ref.h"

namespace opkiln {

// Times further runs of a model that has run. Prints a line each for "first seconds: ", for "warm seconds: "
// with their median, and for "peak bytes: " of the process's memory, where the system tells it.
void print_measures(int64_t first_nanoseconds, FunctionRef<void()> run, Arena& arena);

}  // namespace opkiln
