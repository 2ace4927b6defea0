#pragma once

#include <fmt/core.h>

#include "server/fleet/stored_usage.h"
#include "storage/store.h"
#include "tests/unit/service/synthetic_fleet.h"

namespace opkiln {

// Deals made-up models, which have usage but no files, to "product0" to "product99".
inline void fill_catalog(storage::Store& store, int64_t models) {
  constexpr int kProducts = 100, kRowsInAModel = 60;
  SyntheticModels synthetic(1);
  for (int product = 0; product < kProducts; ++product) {
    store.catalog().write([&](storage::Database& db) {
      const storage::Id id = find_or_add_product(db, fmt::format("product{}", product)).id;
      for (int64_t i = product; i < models; i += kProducts) {
        const std::string name = fmt::format("model{}.onnx", i);
        attach(db, {id, {name, store_usage(db, sha256(name), 1, synthetic.next(kRowsInAModel))}});
      }
    });
  }
}

}  // namespace opkiln
