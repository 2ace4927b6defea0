#pragma once

#include <cstdint>
#include <string_view>

#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {

struct Domain;
struct Threads;

// An environment, and the options of sessions, threads and runs alike.
struct Options {
  enum class Kind : uint8_t {
    kConfig,
    kDimensionByName,
    kDimensionByDenotation,
    kRunTag,
    kProfile,
    kSavedModel,
    kDomain
  };

  // Its texts follow it, in the same allocation.
  struct Entry {
    Entry* next;
    Kind kind;
    int64_t number;
    const Domain* domain;
    const char *key, *text;
  };

  // It becomes the first of the entries.
  Status* add(Kind kind, const char* key, const char* text, int64_t number = 0);

  // The latest such entry, or null. Denotations are compared without regard to case.
  const Entry* find(Kind kind, std::string_view key) const;

  // The text of the latest entry of a kind that has no keys, or null if that is empty.
  const char* text_of(Kind kind) const;

  Threads* global_threads = nullptr;  // Of an environment.
  int threads = 0;                    // 0 means one for each core.
  int verbosity = 0, severity = -1;
  bool uses_global_threads = false;
  bool terminated = false;  // Any thread may set it.
  Entry* entries = nullptr;
};

}  // namespace opkiln::onnxruntime
