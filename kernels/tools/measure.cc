#include "tools/measure.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "os/os.h"

namespace opkiln {
namespace {

// The median of five is safe from two disturbed runs. A small model needs more to settle, and they are cheap.
constexpr size_t kFewestRuns = 5, kMostRuns = 1000;
constexpr int64_t kLeastNanoseconds = 20'000'000;

// Linux's getrusage would also count what the parent held at the fork.
void print_peak() {
  std::FILE* status = std::fopen("/proc/self/status", "r");
  if (status == nullptr) return;
  for (char line[128]; std::fgets(line, sizeof line, status) != nullptr;) {
    if (std::strncmp(line, "VmHWM:", 6) == 0)
      std::printf("peak bytes: %.0f\n", 1024 * std::strtod(line + 6, nullptr));
  }
  std::fclose(status);
}

}  // namespace

void print_measures(int64_t first_nanoseconds, FunctionRef<void()> run, Arena& arena) {
  List<int64_t> times;
  for (int64_t total = 0;
       times.size() < kFewestRuns || (total < kLeastNanoseconds && times.size() < kMostRuns);) {
    const int64_t start = os::nanoseconds();
    run();
    total += times.push(arena, os::nanoseconds() - start);
  }
  // With the default order, libc++ would call a sort that is in its binary.
  std::sort(times.begin(), times.end(), [](int64_t a, int64_t b) { return a < b; });
  std::printf("first seconds: %.9f\n", static_cast<double>(first_nanoseconds) / 1e9);
  std::printf("warm seconds: %.9f\n", static_cast<double>(times[times.size() / 2]) / 1e9);
  print_peak();
}

}  // namespace opkiln
