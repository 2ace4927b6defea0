// Removing what nothing needs, in short writes.
#pragma once

#include <chrono>
#include <optional>

#include "storage/models.h"
#include "storage/store.h"

namespace opkiln::storage {

struct Retention {
  // For builds, and for removed models and weights, since their last use.
  std::chrono::seconds period = std::chrono::days(30);
  std::optional<int64_t> max_bytes;  // Of all blobs that rows name.
};

struct Collected {
  int64_t models = 0, builds = 0, bytes_freed = 0, bytes_stored = 0;
};

// Removes those that are still unused and not held, with their blobs.
Collected remove_unused(Store& store, const std::vector<Unused>& items);

// Also removes the interned usage that no model has any more.
Collected collect_garbage(Store& store, const Retention& retention, const ShouldStop& should_stop);

void purge_removed_products(Catalog& catalog, const ShouldStop& should_stop);

}  // namespace opkiln::storage
