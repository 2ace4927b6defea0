#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "support/process.h"

namespace opkiln {

// The targets whose programs this machine runs, the most usual first.
inline std::vector<std::string> host_targets() {
#if defined(__x86_64__)
  const bool v3 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool v4 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  if (!v3) return {"x86-64"};
  if (!v4) return {"x86-64-v3", "x86-64"};
  return {"x86-64-v3", "x86-64", "x86-64-v4"};
#elif defined(__aarch64__)
  return {"aarch64"};
#else
  return {};
#endif
}

// Whether `target` is WebAssembly, and the Node on the PATH is new enough for its opkiln-run.
inline bool runs_in_node(const std::string& target) {
  if (target != "wasm32" && target != "wasm32-relaxed") return false;
  const Outcome node = run({.words = {"node", "--version"}});
  return node.failure.empty() && node.output.starts_with('v') &&
         std::strtol(&node.output[1], nullptr, 10) >= (target == "wasm32" ? 18 : 21);
}

}  // namespace opkiln
