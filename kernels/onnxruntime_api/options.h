#pragma once

#include <cstdint>
#include <string_view>

#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {

// An environment, and the options of sessions, threads and runs alike.
struct Options {
  enum class Kind : uint8_t { kConfig, kDimensionByName, kDimensionByDenotation, kRunTag };

  // Its texts follow it, in the same allocation.
  struct Entry {
    Entry* next;
    Kind kind;
    int64_t number;
    const char *key, *text;
  };

  // The latest such entry, or null. Denotations are compared without regard to case.
  const Entry* find(Kind kind, std::string_view key) const;

  int threads = 0;  // 0 means one for each core.
  int verbosity = 0, severity = -1;
  bool uses_global_threads = false;
  bool terminated = false;  // Any thread may set it.
  Entry* entries = nullptr;
};

// `session` may be null.
int thread_count(const Options& environment, const Options* session);

}  // namespace opkiln::onnxruntime
