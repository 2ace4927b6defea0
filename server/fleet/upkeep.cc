// What the server does unasked: analysing old files again, and collecting garbage.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>

#include "server/base/error.h"
#include "server/fleet/intake.h"
#include "server/fleet/stored_usage.h"
#include "server/usage/analyze.h"
#include "storage/builds.h"
#include "support/text.h"

namespace opkiln {
namespace {

using storage::Database;

constexpr auto kCollectionInterval = std::chrono::minutes(5);

Usage analyze_blob(storage::Store& store, const storage::ModelRecord& model) {
  const FileView blob = store.blobs().open(model.digest);
  const bool is_pin = model.format == static_cast<int>(MemberFormat::kPin);
  return is_pin ? pin_usage(blob.bytes().substr(kPinPrefix.size())) : analyze_file("the file", blob.bytes());
}

void analyze_again(storage::Store& store, const std::string& digest) {
  const auto model = store.catalog().read([&](Database& db) { return find_model(db, digest); });
  if (!model) return;
  Usage usage;
  try {
    usage = analyze_blob(store, *model);
  } catch (const Error& error) {
    // What was accepted once stays usable.
    usage = store.catalog().read([&](Database& db) { return load_usage(db, *model); });
    usage.warnings.push_back("its usage is an older server's, as this one refuses it: " +
                             printable(error.what()));
  }
  store.catalog().write([&](Database& db) {
    if (find_model(db, digest)) store_usage(db, digest, model->size, usage);  // Unless collected since.
  });
}

std::vector<storage::Unused> oldest_first(Database& db, int64_t unused_since) {
  std::vector<storage::Unused> unused = unused_models(db, unused_since);
  for (storage::Unused& build : unused_builds(db, unused_since)) unused.push_back(std::move(build));
  std::stable_sort(unused.begin(), unused.end(),
                   [](const auto& a, const auto& b) { return a.since < b.since; });
  return unused;
}

template <class Work>
void logging_failure(std::string_view what, Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    spdlog::error("{} failed: {}", what, error.what());
  }
}

}  // namespace

v1::CollectGarbageResponse Fleet::collect_garbage(const Caller& caller, const v1::CollectGarbageRequest&) {
  caller.may_in_fleet<Rights::kAdmin>("collecting garbage");
  return collect();
}

v1::CollectGarbageResponse Fleet::collect() {
  v1::CollectGarbageResponse response;
  std::vector<std::string> blobs;
  store_.catalog().write([&](Database& db) {
    const int64_t expiry = std::time(nullptr) - retention_.period.count();
    int64_t stored = stored_bytes(db);
    const auto over_cap = [&] { return stored > retention_.max_bytes.value_or(stored); };
    // A busy fleet keeps far more than is due, and listing it all would take memory to match.
    for (const storage::Unused& item : oldest_first(db, over_cap() ? INT64_MAX : expiry)) {
      if (item.since > expiry && !over_cap()) break;
      if (item.is_build) {
        remove_build(db, item.key);
        response.set_builds_removed(response.builds_removed() + 1);
      } else {
        remove_model(db, item.key);
        response.set_models_removed(response.models_removed() + 1);
      }
      if (!item.blob.empty()) blobs.push_back(item.blob);
      stored -= item.size;
      response.set_bytes_freed(response.bytes_freed() + item.size);
    }
    response.set_bytes_stored(stored);
    if (over_cap()) spdlog::warn("members and releases alone take {} bytes, which is over the cap", stored);
  });
  // Only after the rows are gone for good, so that a crash leaves no row without its blob.
  store_.sweep(blobs);
  return response;
}

void Fleet::keep_up(const std::stop_token& stop) {
  logging_failure("analysing again", [&] {
    const auto stale =
        store_.catalog().read([](Database& db) { return models_analyzed_otherwise(db, analyzer_stamp()); });
    for (const std::string& digest : stale) {
      if (stop.stop_requested()) return;
      logging_failure("analysing " + digest, [&] { analyze_again(store_, digest); });
    }
    if (!stale.empty())
      spdlog::info("analysed {} again", counted(static_cast<int64_t>(stale.size()), "file"));
  });

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, kCollectionInterval, [&] { return stop.stop_requested(); })) {
    logging_failure("collecting garbage", [&] { collect(); });
  }
}

}  // namespace opkiln
