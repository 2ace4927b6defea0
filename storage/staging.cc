#include "storage/staging.h"

#include "storage/collection.h"

namespace opkiln::storage {

Staging::~Staging() {
  holds_.clear();
  if (added_.empty()) return;
  try {
    remove_unused(store_, added_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): they are then collected as any unused model is.
  }
}

void Staging::hold_all(const std::set<std::string>& digests) {
  for (const std::string& digest : digests) holds_.push_back(store_.hold(digest));
  // A collection that began before the holds may be removing one, and only a write waits for that to end.
  if (!digests.empty()) store_.catalog().write_ahead([](Database&) {});
}

std::optional<ModelRecord> Staging::hold(const std::string& digest) {
  const auto find = [&](Database& db) { return find_model(db, digest); };
  if (!store_.catalog().read(find)) return {};
  hold_all({digest});
  return store_.catalog().read(find);
}

void Staging::add(Draft& file, const NewModel& model) {
  add(file);
  intern_ahead(store_.catalog(), model, should_stop_);
  store_.catalog().write_ahead([&](Database& db) {
    if (find_model(db, model.record.digest)) return;
    put_model(db, model);
    added_.push_back({.key = model.record.digest, .since = INT64_MAX, .kind = Unused::Kind::kModel});
  });
}

void Staging::add(const Weights& weights) {
  if (weights.empty()) return;
  const std::string key = key_of(weights);
  holds_.push_back(store_.hold(key));
  store_.catalog().write_ahead([&](Database& db) {
    if (find_weights(db, weights)) return;
    add_weights(db, weights);
    added_.push_back({.key = key, .since = INT64_MAX, .kind = Unused::Kind::kWeights});
  });
}

void intern_ahead(Catalog& catalog, const NewModel& model, const ShouldStop& should_stop) {
  constexpr size_t kRowsOfAShortWrite = 300;
  if (model.usage.size() > kRowsOfAShortWrite) catalog.write_each(should_stop, model.usage, intern_signature);
}

}  // namespace opkiln::storage
