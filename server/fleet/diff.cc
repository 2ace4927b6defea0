// What changes from one product or release to another.
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/queue.h"

namespace opkiln {
namespace {

struct Side {
  std::string name;
  std::map<std::string, std::string> digests;  // By member.
  std::optional<ProductState> state;           // Of a product.
  std::vector<storage::BundleRecord> bundles;  // Of a release.
  v1::Library library;                         // Only its kernels, until it is weighed.
};

Side read_side(Database& db, const Caller& caller, const std::string& name) {
  Side side{name};
  std::vector<storage::MemberRecord> members;
  if (name.find('@') == std::string::npos) {
    members = side.state.emplace(db, caller, name).members;
    *side.library.mutable_kernels() = list_kernels(select(side.state->usage));
  } else {
    const storage::Id release = release_named(db, caller, name).release.id;
    members = release_members(db, release);
    side.bundles = release_bundles(db, release);
    *side.library.mutable_kernels() = list_kernels(parse_selection(release_exports(db, release).selection));
  }
  for (const storage::MemberRecord& member : members) side.digests[member.name] = member.shown_digest();
  return side;
}

// Throws Error (kPrecondition) if the side has no library for the target.
v1::Library weigh(const Caller& caller, const Side& side, const Variant& target, BuildQueue& builds) {
  if (side.state)
    return builds
        .obtain(caller, side.state->product.name,
                side.state->complete_selection({}, side.state->delivered_for(target.name())), target)
        .library;
  for (const storage::BundleRecord& bundle : side.bundles) {
    if (bundle.target == target.name()) return from_json<v1::Manifest>(bundle.manifest).library();
  }
  refuse(Error::Kind::kPrecondition, "{} has no library for {}", side.name, target.name());
}

void compare_members(const Side& before, const Side& after, v1::DiffResponse& response) {
  const auto add = [&](const char* action, const std::string& name, const std::string& digest) {
    v1::Change::Item& item = *response.add_members();
    item.set_action(action);
    item.set_subject(name);
    item.set_detail(digest);
  };
  for (const auto& [name, digest] : after.digests) {
    const auto old = before.digests.find(name);
    if (old == before.digests.end()) {
      add("add", name, digest);
    } else if (old->second != digest) {
      add("replace", name, digest);
    }
  }
  for (const auto& [name, digest] : before.digests) {
    if (!after.digests.contains(name)) add("remove", name, digest);
  }
}

}  // namespace

v1::DiffResponse Fleet::diff(const Caller& caller, const v1::DiffRequest& request) {
  Side before, after;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    before = read_side(db, caller, request.before());
    after = read_side(db, caller, request.after());
  });
  std::string target_name = request.target();
  for (const Side* side : {&before, &after}) {
    if (target_name.empty() && side->bundles.size() == 1) target_name = side->bundles.front().target;
  }
  const Variant target = planner_.variant(target_name);

  v1::DiffResponse response;
  if (!request.skip_bytes()) {
    try {
      v1::Library first = weigh(caller, before, target, builds_);
      after.library = weigh(caller, after, target, builds_);
      before.library = std::move(first);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kPrecondition) throw;
      response.add_warnings(std::string("bytes are left out: ") + error.what());
    }
  }
  compare_members(before, after, response);
  append(response.mutable_kernels(), compare_kernels(before.library.kernels(), after.library.kernels()));
  response.set_bytes_before(before.library.bytes());
  response.set_bytes_after(after.library.bytes());
  return response;
}

}  // namespace opkiln
