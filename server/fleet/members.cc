// Adding and removing members.
#include <deque>
#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/intake.h"
#include "server/fleet/names.h"
#include "server/fleet/product_edit.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/selection.h"
#include "server/usage/analyze.h"

namespace opkiln {

v1::FindMissingFilesResponse Fleet::find_missing_files(const Caller& caller,
                                                       const v1::FindMissingFilesRequest& request) {
  check_identifier("product", caller.may_read(request.product()).product());
  v1::FindMissingFilesResponse response;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    for (const std::string& digest : request.digests()) {
      if (!visible_model(db, caller, digest)) response.add_digests(digest);
    }
  });
  return response;
}

v1::ChangeResponse Fleet::upload(const Caller& caller, const v1::UploadRequest::Header& request,
                                 const ChunkSource& chunks) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "uploading");
  check_identifier("product", permit.product());
  Intake intake(store_, caller, request.members(), chunks);
  intake.sync();
  return store_.catalog().write([&](Database& db) {
    const storage::ProductRecord product = find_or_add_product(db, request.product());
    ProductEdit edit(db, permit, request.attribution());
    std::set<std::string> names;
    std::vector<std::string> warnings;
    // All are found before any is replaced, since a file that only changes its name was not sent.
    std::map<std::string, storage::ModelRecord> models;
    for (const v1::Member& member : request.members())
      models[member.digest()] = intake.add_to_catalog(db, member);
    for (const v1::Member& member : request.members()) {
      const storage::ModelRecord& model = models.at(member.digest());
      edit.put_member(member.name(), model);
      names.insert(member.name());
      for (const std::string& warning : model.warnings) warnings.push_back(member.name() + ": " + warning);
    }
    if (request.sync()) {
      for (const storage::MemberRecord& member : storage::list_members(db, product.id)) {
        if (!names.contains(member.name) && !member.name.starts_with(kPinPrefix)) edit.remove_member(member);
      }
    }
    v1::ChangeResponse response = edit.finish();
    append(response.mutable_warnings(), warnings);
    intake.move_into_store();
    return response;
  });
}

v1::ChangeResponse Fleet::remove_members(const Caller& caller, const v1::RemoveMembersRequest& request) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "removing members");
  return store_.catalog().write([&](Database& db) {
    const storage::ProductRecord product = product_named(db, caller, request.product());
    ProductEdit edit(db, permit, request.attribution());
    for (const std::string& name : std::set(request.names().begin(), request.names().end())) {
      if (const auto member = find_member(db, product.id, name)) {
        edit.remove_member(*member);
        continue;
      }
      std::vector<std::string> known;
      for (const auto& member : storage::list_members(db, product.id)) known.push_back(member.name);
      refuse_unknown("member", name, known);
    }
    return edit.finish();
  });
}

v1::ChangeResponse Fleet::pin(const Caller& caller, const v1::PinRequest& request) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "pinning");
  check_identifier("product", permit.product());
  if (request.kernels().empty()) refuse(Error::Kind::kInvalid, "nothing to pin was given");
  // A pin's name is also its blob, from which a newer analyser makes its usage again.
  std::vector<MemberUsage> pins;
  std::deque<storage::Draft> blobs;
  for (const std::string& kernel : request.kernels()) {
    check_one_line("the pin", kernel);
    const std::string name = std::string(kPinPrefix) + kernel;
    pins.push_back({request.product(), name, sha256(name), pin_usage(kernel)});
    blobs.emplace_back(store_.scratch()).append(name);
  }
  std::set<std::string> warnings;
  for (const Miss& miss : misses(select(pins), pins)) warnings.insert(miss.member + ": " + miss.reason);

  v1::ChangeResponse response = store_.catalog().write([&](Database& db) {
    find_or_add_product(db, request.product());
    ProductEdit edit(db, permit, request.attribution());
    for (const MemberUsage& pin : pins) {
      edit.put_member(pin.name, {store_usage(db, pin.digest, pin.name.size(), pin.usage), pin.digest});
    }
    for (storage::Draft& blob : blobs) store_.blobs().add(blob);
    return edit.finish();
  });
  append(response.mutable_warnings(), warnings);
  return response;
}

}  // namespace opkiln
