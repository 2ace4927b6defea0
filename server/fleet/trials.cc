// The libraries on which a client runs a model's samples.
#include <algorithm>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/libraries/bundle.h"
#include "server/libraries/plan.h"
#include "server/libraries/queue.h"

namespace opkiln {

Bundle Fleet::trial_bundle(const Caller& caller, const v1::DownloadRequest::Trial& request) {
  const std::string& subject = request.subject();
  const auto refuse_all = [&] {
    refuse(Error::Kind::kNotFound, "{} has no library that this machine can run", subject);
  };
  if (subject.find('@') == std::string::npos) {
    const auto state =
        store_.catalog().read(caller.gone(), [&](Database& db) { return ProductState(db, caller, subject); });
    if (request.runnable().empty()) refuse_all();
    const Selection selection =
        select(state.usage, {}, state.judged_for(request.optimize()), state.custom_ops());
    const auto has_tools = [&](const std::string& target) {
      try {
        planner_.toolchain(target);
        return true;
      } catch (const Error&) {
        return false;
      }
    };
    // If none has its tools, the last one's build says what is missing.
    const auto target = std::find_if(request.runnable().begin(), request.runnable().end() - 1, has_tools);
    return compose_bundle(builds_.obtain(caller, subject, selection, planner_.variant(*target)), {}, 0);
  }

  // A release's libraries all hold the same kernels, so any can stand in for the one that was judged.
  std::vector<storage::BundleRecord> bundles = store_.catalog().read(caller.gone(), [&](Database& db) {
    const storage::Id release = release_named(db, caller, subject).release.id;
    std::vector<storage::BundleRecord> all = release_bundles(db, release);
    if (auto twin = release_twin(db, release)) all.push_back(std::move(*twin));
    return all;
  });
  std::ranges::stable_partition(bundles,
                                [&](const auto& bundle) { return bundle.target == request.target(); });
  const auto runnable = std::ranges::find_if(bundles, [&](const storage::BundleRecord& bundle) {
    // WebAssembly from before it had a runner is frozen without one.
    return std::ranges::count(request.runnable(), Variant::named(bundle.target).target) > 0 &&
           bundle.manifest.find("bin/opkiln-run") != std::string::npos;
  });
  if (runnable == bundles.end()) refuse_all();
  return stored_bundle(store_, *runnable, subject, caller.gone());
}

}  // namespace opkiln
