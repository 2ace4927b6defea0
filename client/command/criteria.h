#pragma once

#include <cstdint>
#include <optional>

namespace opkiln::command {

// What a model must do on a sample to pass.
struct Criteria {
  // An element may differ by absolute + relative × |expected|. Without them integers must be equal, and real
  // numbers get what suits their type.
  std::optional<double> relative, absolute;

  // With either, tensors of several real or 8- or 16-bit numbers are compared as scores instead.
  std::optional<double> least_cosine;
  bool top_class = false;

  std::optional<double> most_seconds;  // Of a warm run.
  std::optional<uint64_t> most_bytes;  // Of memory.
};

}  // namespace opkiln::command
