// Between raw data, as files and callers have it, and stored elements (stored.h). Not for strings.
#pragma once

#include <cstddef>

#include "types/element_type.h"

namespace opkiln {

inline size_t raw_bytes(ElementType type, uint64_t count) { return (count * serialized_bits(type) + 7) / 8; }

// Whether each byte is 0 or 1, as stored bools are.
bool are_bools(const void* raw, size_t count);

// `raw` may have any alignment in both.
void widen(ElementType type, const void* raw, size_t count, void* stored);
void narrow(ElementType type, const void* stored, size_t count, void* raw);

}  // namespace opkiln
