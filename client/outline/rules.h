// Which of a model's numbers and texts an outline keeps. A kernel's verdict can read only these.
// python/opkiln/_outline.py has the same rules, and docs/no-weights.md promises them.
#pragma once

#include <cstdint>
#include <string_view>

#include "types/element_type.h"

namespace opkiln::client {

// Where a value stands. An initializer has neither.
struct Place {
  std::string_view domain, attribute;

  static constexpr uint64_t kShortList = 64, kShortText = 1024;

  // The shape of a tree ensemble is in its attributes.
  bool is_classical() const { return domain == "ai.onnx.ml"; }

  // Single numbers, such as zero points; and lists of sizes or axes. `bytes` is what the file takes for them.
  bool keeps_tensor(ElementType type, uint64_t count, uint64_t bytes) const {
    if (is_classical() && (type == kUint8 || type == kInt32 || type == kInt64)) return true;
    return type != kString && bytes <= kShortText && count <= (type == kInt64 ? kShortList : 1);
  }

  // A list that is not kept has zeros or empty strings, so that its length stays.
  bool keeps_floats(uint64_t count) const {
    const bool is_setting =
        attribute == "scales" || attribute == "activation_alpha" || attribute == "activation_beta";
    return count <= (is_setting ? kShortList : 1);
  }
  bool keeps_ints(uint64_t count) const { return count <= kShortList || is_classical(); }
  bool keeps_strings(uint64_t count) const { return count <= kShortList || attribute == "nodes_modes"; }

  static std::string_view kept_of(std::string_view text) { return text.size() <= kShortText ? text : ""; }
};

// A count that saturates, and takes a negative size for a huge one.
inline uint64_t times(uint64_t count, uint64_t size) {
  return __builtin_mul_overflow(count, size, &count) ? UINT64_MAX : count;
}

}  // namespace opkiln::client
