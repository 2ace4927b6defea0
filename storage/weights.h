// The external files that come with a model. Members with equal files share one set of them.
#pragma once

#include "storage/models.h"

namespace opkiln::storage {

struct WeightFile {
  std::string location, digest;
  int64_t size = 0;
  bool withheld = false;  // Otherwise it is a blob.

  auto operator<=>(const WeightFile&) const = default;
};

using Weights = std::vector<WeightFile>;  // By location.

// A digest of them all.
std::string key_of(const Weights& weights);

// The id 0 stands for no files.
Weights weights_with_id(Database& db, Id weights);
std::optional<Id> find_weights(Database& db, const Weights& weights);
void add_weights(Database& db, const Weights& weights);

bool is_weights_blob(Database& db, const std::string& digest);

// As for models. A blob that several sets name counts with none.
std::vector<Unused> unused_weights(Database& db, int64_t since);
std::optional<Lines> remove_unused_weights(Database& db, const std::string& key, int64_t since);

}  // namespace opkiln::storage
