#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace opkiln {

// What the operator allows callers and compiles to take.
struct Limits {
  uint64_t upload_bytes = 16'000'000'000;  // Of the files sent in one call.
  unsigned calls = 256;                    // At once. Each holds a thread.
  unsigned queue = 256;                    // Builds that wait.
  unsigned idle_seconds = 60;              // For a stream that neither sends nor takes its next message.
  unsigned drain_seconds = 20;
  unsigned compile_seconds = 900;
  uint64_t compile_bytes = 4'000'000'000;  // Of each process.

  // For a connection's handshake and a request's header together.
  std::chrono::seconds header_time() const { return std::chrono::seconds(std::min(idle_seconds, 10U)); }
};

// A long call says something this often, as proxies cut those that are silent for a minute.
inline constexpr std::chrono::seconds kLongestSilence{5};

// How much of a limit on calls or builds one caller may use, so that there is always room for others.
inline size_t share_of_one(size_t limit) { return limit - limit / 4; }

}  // namespace opkiln
