#pragma once

#include <fmt/core.h>

#include "server/fleet/stored_usage.h"
#include "storage/store.h"
#include "tests/unit/service/synthetic_fleet.h"

namespace opkiln {

// With made-up models, which have usage but no files.
inline void fill_product(storage::Store& store, const std::string& product, int64_t models) {
  constexpr int kRowsInAModel = 60;
  store.catalog().write([&](storage::Database& db) {
    const storage::Id id = find_or_add_product(db, product).id;
    SyntheticModels synthetic(id);
    for (int64_t i = 0; i < models; ++i) {
      const std::string name = fmt::format("model{}.onnx", i);
      attach(db, {id, {name, store_usage(db, sha256(product + name), 1, synthetic.next(kRowsInAModel))}});
    }
  });
}

// Deals them to "product0" to "product99".
inline void fill_catalog(storage::Store& store, int64_t models) {
  constexpr int kProducts = 100;
  for (int product = 0; product < kProducts; ++product)
    fill_product(store, fmt::format("product{}", product), (models + kProducts - 1 - product) / kProducts);
}

}  // namespace opkiln
