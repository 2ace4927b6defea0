#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace opkiln {

struct Command {
  std::vector<std::string> words;  // No shell reads them.
  Path folder = "/";
  // "NAME=VALUE". Of our own environment only PATH is passed on, as no build key covers the rest.
  std::vector<std::string> environment;
  std::optional<std::chrono::milliseconds> time_limit;
  std::optional<uint64_t> memory_limit;  // Bytes of writable memory, for each process.
  bool yields = true;                    // It leaves the processor to others who want it.
  std::function<bool()> should_stop;     // Asked ten times a second.
  // Sees each line of output, and returns whether to keep it.
  std::function<bool(std::string_view)> on_line;
};

struct Outcome {
  std::string failure;      // Empty on success, else a phrase such as "exited with 2".
  std::string output;       // The start of standard output and error, as valid UTF-8.
  bool crashed = false;     // A signal ended it, and not one of ours.
  uint64_t peak_bytes = 0;  // Of memory.
};

// Waits for the command. Its processes end with it when it is stopped, or when this program dies.
Outcome run(const Command& command);

}  // namespace opkiln
