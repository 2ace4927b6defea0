// Making again what an older analyser stored.
#include <spdlog/spdlog.h>

#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/stored_usage.h"
#include "server/ort/members.h"
#include "server/usage/analyze.h"
#include "support/text.h"

namespace opkiln {

// Returns false if its file is missing or damaged.
bool Fleet::analyze_again(const std::string& digest, const Abandoned& abandoned) {
  const KeyedLocks::Lock lock(analysis_locks_, digest);
  storage::Staging staging(store_, abandoned);
  const auto old = staging.hold(digest);
  if (!old || old->analyzer == analyzer_stamp()) return true;
  if (store_.blobs().check(digest, abandoned) != storage::BlobState::kSound) return false;

  storage::NewModel model;
  try {
    const FileView blob = store_.blobs().open(digest);
    const bool is_pin = old->format == static_cast<int>(MemberFormat::kPin);
    model = to_stored(digest, old->size,
                      is_pin ? pin_usage(blob.bytes().substr(kPinPrefix.size()))
                             : analyses_.analyze("the file", blob.bytes(), abandoned));
    check_storable("the file", model);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::kCancelled) throw;
    // What was accepted once stays usable.
    const std::string warning =
        "its usage is an older server's, as this one refuses it: " + printable(error.what());
    store_.catalog().write([&](Database& db) {
      keep_analysis(db, old->id, analyzer_stamp(), is_obstacle(load_usage(db, *old)), warning);
    });
    return true;
  }
  intern_ahead(store_.catalog(), model, abandoned);
  store_.catalog().write([&](Database& db) { put_model(db, model); });
  return true;
}

std::vector<std::string> Fleet::catch_up_on(const std::vector<std::string>& digests,
                                            const Abandoned& abandoned) {
  std::vector<std::string> warnings;
  for (const std::string& digest : digests) {
    if (has_caught_up_ || analyze_again(digest, abandoned)) continue;
    warnings.push_back(
        fmt::format("the file {:.12} is missing or damaged, so its usage is an older server's and may lack "
                    "kernels; upload it again",
                    digest));
  }
  return warnings;
}

std::vector<std::string> Fleet::catch_up(const Caller& caller, const std::vector<std::string>& products) {
  if (has_caught_up_) return {};
  const auto stale = store_.catalog().read(caller.gone(), [&](Database& db) {
    return members_analyzed_otherwise(db, analyzer_stamp(), ids_of(products_named(db, caller, products)));
  });
  return catch_up_on(stale, caller.gone());
}

void Fleet::catch_up_on_releases(const Caller& caller, const std::string& product) {
  if (has_caught_up_) return;
  const auto stale = store_.catalog().read(caller.gone(), [&](Database& db) {
    return released_models_analyzed_otherwise(db, analyzer_stamp(), product_named(db, caller, product).id);
  });
  catch_up_on(stale, caller.gone());
}

void Fleet::catch_up_on_all(const Abandoned& abandoned) {
  const auto stale =
      store_.catalog().read([](Database& db) { return models_analyzed_otherwise(db, analyzer_stamp()); });
  const std::vector<std::string> warnings = catch_up_on(stale, abandoned);
  for (const std::string& warning : warnings) spdlog::error("{}", warning);
  if (!stale.empty())
    spdlog::info("analysed {} again", counted(std::ssize(stale) - std::ssize(warnings), "file"));
  has_caught_up_ = warnings.empty();
}

}  // namespace opkiln
