// A library that is started on a CPU without its instructions gives an error, not SIGILL.
#pragma once

#include "base/failure.h"
#include "os/any_cpu.h"

namespace opkiln {

// Whether this CPU has all that the compiler was allowed to use. If not, and unless `complaint` is null, it
// gets the cause; it has the size of a Failure's message.
OPKILN_ANY_CPU bool cpu_suffices(char* complaint);

// Before returning to the caller, whose SSE code would be slow otherwise. GCC leaves it out at -Os.
inline void leave_vector_code() {
#if defined(__AVX__)
  __builtin_ia32_vzeroupper();
#endif
}

}  // namespace opkiln
