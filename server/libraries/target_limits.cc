#include "server/libraries/target_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace opkiln {
namespace {

// With pointers of 32 bits. The first is the runtime's, in runtime/shape.cc.
constexpr int64_t kMostElements = int64_t{1} << 28;
constexpr uint64_t kAddressSpace = uint64_t{1} << 32;

bool has_32_bits(const Target& target) {
  return target.traits.contains(kPointersOf32Bits) || std::ranges::any_of(target.abis, has_32_bits);
}

bool fills_address_space(std::span<const ExternalFile> files) {
  uint64_t bytes = 0;
  for (const ExternalFile& file : files) bytes += std::min(file.least_size, kAddressSpace);
  return bytes >= kAddressSpace;
}

}  // namespace

std::vector<std::string> limits_passed(const Target& target, const Usage& usage) {
  std::vector<std::string> reasons;
  if (has_32_bits(target) && fills_address_space(usage.external_files)) {
    reasons.push_back(
        fmt::format("its weights take 4 GiB or more, and {} has 32-bit addresses", target.name));
  }
  if (has_32_bits(target) && usage.largest_tensor > kMostElements) {
    reasons.push_back(fmt::format("a tensor has {} elements, and {} allows {}",
                                  with_commas(usage.largest_tensor), target.name,
                                  with_commas(kMostElements)));
  }
  return reasons;
}

}  // namespace opkiln
