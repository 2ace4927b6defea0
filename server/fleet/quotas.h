#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "storage/footprint.h"

namespace opkiln {

// How many bytes each product may keep stored.
struct Quotas {
  std::optional<int64_t> of_each;
  std::map<std::string, int64_t> by_product;  // In place of that.

  std::optional<int64_t> of(const std::string& product) const {
    const auto own = by_product.find(product);
    return own == by_product.end() ? of_each : own->second;
  }
};

// Throws Error (kNoRoom) if what the product stores has grown, and is over the quota.
void check_quota(const std::string& product, const storage::Footprint& stored, std::optional<int64_t> quota);

}  // namespace opkiln
