// The environment, and the options of sessions and runs.
#include "onnxruntime_api/options.h"

#include <algorithm>
#include <cstdlib>

#include "os/os.h"

namespace opkiln::onnxruntime {
namespace {

constexpr int kMaxThreads = 256;

// clang-format off
constexpr uint16_t kIgnored[] = {
    5, 6, 145, 226,           // Telemetry and the environment's logging
    13, 16, 17, 18, 19, 23,   // Execution mode, memory patterns, the arena and the optimisation level
    15, 20, 21, 22, 266,      // DisableProfiling and a session's logging
    25, 148, 149, 155, 227,   // Threads between operators, spinning, denormals and affinity
    40, 41, 42,               // A run's logging
    79, 124,                  // Overrides of free dimensions: each shape is planned for anyway
    130, 165,                 // Config entries of sessions and runs
    273,                      // SetDeterministicCompute
};
// clang-format on

Status* CreateOptions(Options** out) { return hand_out({}, out); }
Status* CloneSessionOptions(const Options* options, Options** out) { return hand_out(*options, out); }

Status* CreateEnv(int, const char*, Options** out) { return CreateOptions(out); }

Status* CreateEnvWithCustomLogger(void*, void*, int, const char*, Options** out) {
  return CreateOptions(out);
}

Status* CreateEnvWithGlobalThreadPools(int, const char*, const Options* threading, Options** out) {
  return CloneSessionOptions(threading, out);
}

Status* CreateEnvWithCustomLoggerAndGlobalThreadPools(void*, void*, int, const char*,
                                                      const Options* threading, Options** out) {
  return CloneSessionOptions(threading, out);
}

Status* SetIntraOpNumThreads(Options* options, int threads) { return answer(&options->threads, threads); }
Status* DisablePerSessionThreads(Options* options) { return answer(&options->uses_global_threads, true); }

Status* CreateRunOptions(RunOptions** out) { return hand_out({}, out); }

template <bool kTerminated>
Status* SetTerminate(RunOptions* options) {
  __atomic_store_n(&options->terminated, kTerminated, __ATOMIC_RELAXED);
  return nullptr;
}

Status* GetAvailableProviders(const char* const** out, int* count) {
  static constexpr const char* kProviders[] = {"CPUExecutionProvider"};
  *count = 1;
  return answer(out, kProviders);
}

}  // namespace

int thread_count(const Options& environment, const Options* session) {
  int threads = session == nullptr             ? 0
                : session->uses_global_threads ? environment.threads
                                               : session->threads;
  if (threads <= 0) threads = os::cpu_count();
  return std::clamp(threads, 1, kMaxThreads);
}

void add_options(Table& table) {
  for (const int slot : kIgnored) table.set(slot, ignore);
  table.set(3, CreateEnv);
  table.set(4, CreateEnvWithCustomLogger);
  table.set(10, CreateOptions);  // CreateSessionOptions
  table.set(12, CloneSessionOptions);
  table.set(24, SetIntraOpNumThreads);
  table.set(39, CreateRunOptions);
  table.set(46, SetTerminate<true>);   // RunOptionsSetTerminate
  table.set(47, SetTerminate<false>);  // RunOptionsUnsetTerminate
  table.set(92, std::free);            // ReleaseEnv
  table.set(97, std::free);            // ReleaseRunOptions
  table.set(100, std::free);           // ReleaseSessionOptions
  table.set(119, CreateEnvWithGlobalThreadPools);
  table.set(120, DisablePerSessionThreads);
  table.set(121, CreateOptions);  // CreateThreadingOptions
  table.set(122, std::free);      // ReleaseThreadingOptions
  table.set(125, GetAvailableProviders);
  table.set(126, ignore);                // ReleaseAvailableProviders
  table.set(147, SetIntraOpNumThreads);  // SetGlobalIntraOpNumThreads
  table.set(151, CreateEnvWithCustomLoggerAndGlobalThreadPools);
}

}  // namespace opkiln::onnxruntime
