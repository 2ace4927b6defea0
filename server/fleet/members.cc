// Adding and removing members.
#include <spdlog/spdlog.h>

#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/intake.h"
#include "server/fleet/member_edit.h"
#include "server/fleet/names.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/selection.h"
#include "server/ort/members.h"
#include "storage/staging.h"

namespace opkiln {
namespace {

// FindMissingFiles has read it all, so this only catches a caller who did not ask, or a loss since.
bool seems_whole(const storage::BlobStore& blobs, const storage::ModelRecord& model) {
  std::error_code missing;
  return std::cmp_equal(std::filesystem::file_size(blobs.path(model.digest), missing), model.size);
}

}  // namespace

v1::FindMissingFilesResponse Fleet::find_missing_files(const Caller& caller,
                                                       const v1::FindMissingFilesRequest& request) {
  check_identifier("product", caller.may_read(request.product()).product());
  std::set<std::string_view> present;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    for (const std::string& digest : request.digests()) {
      if (visible_model(db, caller, digest)) present.insert(digest);
    }
  });
  std::erase_if(present, [&](std::string_view digest) {
    const storage::BlobState state = store_.blobs().check(std::string(digest), caller.gone());
    if (state != storage::BlobState::kSound)
      spdlog::warn("blob {} is {}; an upload of its file repairs it", digest, name_of(state));
    return state != storage::BlobState::kSound;
  });
  v1::FindMissingFilesResponse response;
  for (const std::string& digest : request.digests()) {
    if (!present.contains(digest)) response.add_digests(digest);
  }
  return response;
}

v1::ChangeResponse Fleet::upload(const Caller& caller, const v1::UploadRequest::Header& request,
                                 const ChunkSource& chunks) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "uploading");
  const Members& members = request.members();
  check_members(members);
  const MemberEdit edit(store_.catalog(), caller, permit,
                        {.put = {members.begin(), members.end()},
                         .remove_other_files = request.sync(),
                         .attribution = request.attribution()},
                        policy_.quotas.of(request.product()));

  storage::Staging staging(store_, caller.gone());
  const auto sent =
      receive_files(members, chunks, store_.scratch(), [&](const v1::Member& member, storage::Draft& file) {
        const auto known = staging.hold(member.digest());
        if (known && known->format != static_cast<int>(MemberFormat::kPin)) return staging.repair(file);
        const Usage usage = analyses_.analyze(member.name(), FileView(file.path()).bytes(), caller.gone());
        const storage::NewModel model = to_stored(member.digest(), member.size(), usage);
        check_storable(member.name(), model);
        staging.add(file, model);
      });
  std::set<std::string> unsent;
  for (const v1::Member& member : members) {
    if (!sent.contains(member.digest())) unsent.insert(member.digest());
  }
  staging.hold_all(unsent);

  std::vector<std::string> warnings;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    for (const v1::Member& member : members) {
      const bool was_sent = sent.contains(member.digest());
      const storage::ModelRecord model =
          was_sent ? find_model(db, member.digest()).value() : known_model(db, caller, member);
      if (!was_sent && !seems_whole(store_.blobs(), model)) refuse_unsent(member);
      for (const std::string& warning : model.warnings) warnings.push_back(member.name() + ": " + warning);
    }
  });
  v1::ChangeResponse response = edit.commit(product_locks_);
  staging.keep();
  append(response.mutable_warnings(), warnings);
  return response;
}

v1::ChangeResponse Fleet::remove_members(const Caller& caller, const v1::RemoveMembersRequest& request) {
  const MemberEdit edit(
      store_.catalog(), caller, caller.may<Rights::kWrite>(request.product(), "removing members"),
      {.remove = {request.names().begin(), request.names().end()}, .attribution = request.attribution()}, {});
  return edit.commit(product_locks_);
}

v1::ChangeResponse Fleet::pin(const Caller& caller, const v1::PinRequest& request) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "pinning");
  if (request.kernels().empty()) refuse(Error::Kind::kInvalid, "nothing to pin was given");
  // A pin's name is also its blob, from which a newer analyser makes its usage again.
  MemberEdit::Wish wish{.attribution = request.attribution()};
  std::set<std::string_view> kernels;
  for (const std::string& kernel : request.kernels()) {
    check_one_line("the pin", kernel);
    if (!kernels.insert(kernel).second) continue;
    v1::Member& member = wish.put.emplace_back();
    member.set_name(std::string(kPinPrefix) + kernel);
    member.set_digest(sha256(member.name()));
    member.set_size(member.name().size());
  }
  const MemberEdit edit(store_.catalog(), caller, permit, wish, policy_.quotas.of(request.product()));

  std::vector<MemberUsage> pins;
  pins.reserve(wish.put.size());
  for (const v1::Member& member : wish.put) {
    pins.push_back({request.product(), member.name(), member.digest(),
                    pin_usage(member.name().substr(kPinPrefix.size()))});
  }
  std::set<std::string> warnings;
  for (const Miss& miss : misses(select(pins), pins)) warnings.insert(miss.member + ": " + miss.reason);

  storage::Staging staging(store_, caller.gone());
  for (const MemberUsage& pin : pins) {
    caller.check_present();
    storage::Draft blob(store_.scratch());
    blob.append(pin.name);
    staging.add(blob, to_stored(pin.digest, pin.name.size(), pin.usage));
  }
  v1::ChangeResponse response = edit.commit(product_locks_);
  staging.keep();
  append(response.mutable_warnings(), warnings);
  return response;
}

}  // namespace opkiln
