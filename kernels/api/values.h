// Reading the values of opkiln.h that hold others.
#pragma once

#include <span>

#include "include/opkiln.h"

namespace opkiln {

inline bool holds_values(const opkiln_tensor& value) {
  return value.type >= OPKILN_SEQUENCE && value.type <= OPKILN_OPTIONAL;
}

inline std::span<const opkiln_tensor> items_of(const opkiln_tensor& value) {
  return {static_cast<const opkiln_tensor*>(value.data), value.bytes / sizeof(opkiln_tensor)};
}

// As an input, which needs no dimension.
inline opkiln_tensor holder_of(int32_t type, std::span<const opkiln_tensor> items) {
  return {.type = type, .data = items.data(), .bytes = items.size_bytes()};
}

}  // namespace opkiln
