#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "storage/products.h"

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

// The files of a product's members and releases, as a change is made to them. Each counts once.
class Footprint {
 public:
  Footprint(storage::Database& db, const storage::ProductRecord& product);

  void add(const std::string& digest, int64_t size);
  void remove(const std::string& digest);

  // Throws Error (kExhausted) if they have grown, and are over the quota.
  void check(int64_t quota) const;

 private:
  struct File {
    int64_t size = 0, holders = 0;
  };

  std::string product_;
  std::map<std::string, File> files_;  // By digest.
  int64_t bytes_ = 0, bytes_before_ = 0;
};

}  // namespace opkiln
