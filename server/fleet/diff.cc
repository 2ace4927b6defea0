// What changes from one product or release to another.
#include <algorithm>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/queue.h"

namespace opkiln {
namespace {

struct Side {
  std::string name;
  std::vector<storage::MemberRecord> members;  // By name.
  std::optional<ProductState> state;           // Of a product.
  std::vector<storage::BundleRecord> bundles;  // Of a release.
  v1::Library library;                         // Only its kernels, until it is weighed.
};

Side read_side(Database& db, const Caller& caller, const std::string& name) {
  Side side{name};
  if (name.find('@') == std::string::npos) {
    side.members = side.state.emplace(db, caller, name).members;
    *side.library.mutable_kernels() = list_kernels(select(side.state->usage));
  } else {
    const storage::Id release = release_named(db, caller, name).release.id;
    side.members = release_members(db, release);
    side.bundles = release_bundles(db, release);
    *side.library.mutable_kernels() = list_kernels(parse_selection(release_exports(db, release).selection));
  }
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

const storage::MemberRecord* member_named(const Side& side, const std::string& name) {
  const auto found = std::ranges::lower_bound(side.members, name, {}, &storage::MemberRecord::name);
  return found != side.members.end() && found->name == name ? &*found : nullptr;
}

// Whether the weights were withheld makes no difference.
bool are_alike(const storage::MemberRecord& a, const storage::MemberRecord& b) {
  const auto content = [](const storage::WeightFile& file) { return std::tie(file.location, file.digest); };
  return a.model.shown_digest() == b.model.shown_digest() &&
         std::ranges::equal(a.weights, b.weights, {}, content, content);
}

void compare_members(const Side& before, const Side& after, v1::DiffResponse& response) {
  for (const storage::MemberRecord& member : after.members) {
    const storage::MemberRecord* old = member_named(before, member.name);
    if (old == nullptr || !are_alike(*old, member))
      *response.add_members() = describe_change(old == nullptr ? "add" : "replace", member);
  }
  for (const storage::MemberRecord& member : before.members) {
    if (member_named(after, member.name) == nullptr)
      *response.add_members() = describe_change("remove", member);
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
  response.set_bytes_before(shipped_bytes(before.library));
  response.set_bytes_after(shipped_bytes(after.library));
  response.set_models_bytes_before(models_bytes(before.members));
  response.set_models_bytes_after(models_bytes(after.members));
  return response;
}

}  // namespace opkiln
