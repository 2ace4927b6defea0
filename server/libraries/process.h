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
  // "NAME=VALUE". Of the server's own environment only PATH is passed on, as no build key covers the rest.
  std::vector<std::string> environment;
  std::optional<std::chrono::milliseconds> time_limit;
  std::optional<uint64_t> memory_limit;  // Bytes of writable memory, for each process.
  std::function<bool()> should_stop;     // Asked ten times a second.
  // Sees each line of output, and returns whether to keep it.
  std::function<bool(std::string_view)> on_line;
};

struct Outcome {
  std::string failure;  // Empty on success, else a phrase such as "exited with 2".
  std::string output;   // The start of standard output and error, as valid UTF-8.
};

// Waits for the command, which yields the processor to the server's calls. Its processes end with it when it
// is stopped, or when the server dies.
Outcome run(const Command& command);

}  // namespace opkiln
