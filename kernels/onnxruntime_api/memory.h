#pragma once

#include <string_view>

#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {

// Of the CPU's memory, which is the only kind.
struct MemoryInfo {
  int allocator_type = 0, id = 0, memory_type = 0;
};

// Callers bring their own, so this is the start of their struct.
struct Allocator {
  uint32_t version;
  void* (*allocate)(Allocator*, size_t bytes);
  void (*free)(Allocator*, void*);
  const MemoryInfo* (*info)(const Allocator*);
};

Allocator* default_allocator();

// A C string that the caller frees with `allocator`.
Status* hand_out_text(std::string_view text, Allocator* allocator, char** out);

}  // namespace opkiln::onnxruntime
