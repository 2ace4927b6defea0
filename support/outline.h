// An outline is a model without its weights, which stands for the whole file. It is 16 bytes of signature,
// the whole file's digest, its size as 16 decimal digits, and then the model in its own format.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace opkiln {

// A tensor whose elements stayed at home is external, with no location and this offset. So a reader takes
// its elements to be unknown, never to be zero.
inline constexpr uint64_t kWithheldOffset = uint64_t{1} << 57;

struct Outline {
  // Nothing unless the bytes start as an outline does.
  static std::optional<Outline> parse(std::string_view bytes);
  std::string bytes() const;

  std::string whole_digest;
  uint64_t whole_size = 0;
  std::string_view model;
};

}  // namespace opkiln
