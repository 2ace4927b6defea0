#pragma once

#include "storage/store.h"
#include "storage/weights.h"

namespace opkiln::storage {

// The models and weights of a change, put into the store ahead of the one short write that makes them
// members. None is collected while this lives. Unless `keep` is called, the new ones leave no trace.
class Staging {
 public:
  Staging(Store& store, ShouldStop should_stop) : store_(store), should_stop_(std::move(should_stop)) {}
  Staging(const Staging&) = delete;
  ~Staging();

  // The model with this digest, if the catalog has it.
  std::optional<ModelRecord> hold(const std::string& digest);
  // Whichever of these the catalog has afterwards, it keeps.
  void hold_all(const std::set<std::string>& digests);
  // For a file of weights, or for that of a model that `hold` found, in case it is missing or damaged.
  void add(Draft& file) { holds_.push_back(store_.add(file)); }
  void add(Draft& file, const NewModel& model);
  // Their blobs must be held.
  void add(const Weights& weights);

  void keep() { added_.clear(); }

 private:
  Store& store_;
  const ShouldStop should_stop_;
  std::vector<Store::Hold> holds_;
  std::vector<Unused> added_;
};

// Interns the usage of a large model in short writes, which leaves `put_model` little to do.
void intern_ahead(Catalog& catalog, const NewModel& model, const ShouldStop& should_stop);

}  // namespace opkiln::storage
