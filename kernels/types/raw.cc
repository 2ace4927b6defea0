#include "types/raw.h"

#include <cstring>

#include "base/extras.h"
#include "base/vectorize.h"
#include "types/halves.h"
#include "types/minifloat.h"
#include "types/stored.h"

namespace opkiln {
namespace {

template <class Half>
[[gnu::flatten]] void widen_halves(const uint8_t* raw, size_t count, float* stored) {
  vectorized(count, [=](int64_t i) {
    uint16_t half = 0;
    std::memcpy(&half, raw + 2 * i, sizeof half);
    stored[i] = Half::decode(half);
  });
}

template <class Half>
[[gnu::flatten]] void narrow_halves(const float* stored, size_t count, uint8_t* raw) {
  vectorized(count, [=](int64_t i) {
    const auto half = static_cast<uint16_t>(Half::encode(stored[i]));
    std::memcpy(raw + 2 * i, &half, sizeof half);
  });
}

[[gnu::flatten]] void normalize_bools(const uint8_t* raw, size_t count, uint8_t* stored) {
  vectorized(count, [=](int64_t i) { stored[i] = raw[i] != 0 ? 1 : 0; });
}

}  // namespace

void widen(ElementType type, const void* raw, size_t count, void* stored) {
  if (count == 0) return;
  const auto* bytes = static_cast<const uint8_t*>(raw);
  if (!(kNarrow | kBool).contains(type)) {
    std::memcpy(stored, raw, raw_bytes(type, count));
    return;
  }
  if (type == kBool) return normalize_bools(bytes, count, static_cast<uint8_t*>(stored));
  require_extra<Extra::kNarrowTypes>();
  if (type == kFloat16) return widen_halves<Float16>(bytes, count, static_cast<float*>(stored));
  if (type == kBfloat16) return widen_halves<Bfloat16>(bytes, count, static_cast<float*>(stored));
  const int bits = serialized_bits(type);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t code = bytes[i * bits / 8] >> (i * bits % 8) & ((1U << bits) - 1);
    if (stored_as(type) == kFloat) {
      static_cast<float*>(stored)[i] = decode_minifloat(type, code);
    } else {
      const uint32_t sign = stored_as(type) == kInt8 ? 1U << (bits - 1) : 0;
      static_cast<uint8_t*>(stored)[i] = (code ^ sign) - sign;
    }
  }
}

void narrow(ElementType type, const void* stored, size_t count, void* raw) {
  if (count == 0) return;
  if (!kNarrow.contains(type)) {
    std::memcpy(raw, stored, raw_bytes(type, count));
    return;
  }
  require_extra<Extra::kNarrowTypes>();
  auto* bytes = static_cast<uint8_t*>(raw);
  if (type == kFloat16) return narrow_halves<Float16>(static_cast<const float*>(stored), count, bytes);
  if (type == kBfloat16) return narrow_halves<Bfloat16>(static_cast<const float*>(stored), count, bytes);
  std::memset(raw, 0, raw_bytes(type, count));
  const int bits = serialized_bits(type);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t code = stored_as(type) == kFloat
                              ? encode_minifloat(type, static_cast<const float*>(stored)[i])
                              : static_cast<const uint8_t*>(stored)[i] & ((1U << bits) - 1);
    bytes[i * bits / 8] |= code << (i * bits % 8);
  }
}

}  // namespace opkiln
