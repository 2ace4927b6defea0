// Adding and removing members.
#include <spdlog/spdlog.h>

#include <set>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/intake.h"
#include "server/fleet/member_edit.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/ort_version.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/absent_files.h"
#include "server/libraries/selection.h"
#include "server/ort/members.h"
#include "storage/staging.h"

namespace opkiln {
namespace {

// FindMissingFiles has read it all, so this only catches a caller who did not ask, or a loss since.
bool seems_whole(const storage::BlobStore& blobs, const std::string& digest, uint64_t size) {
  std::error_code missing;
  return std::filesystem::file_size(blobs.path(digest), missing) == size;
}

[[noreturn]] void refuse_weights(const std::string& name) {
  refuse(Error::Kind::kPrecondition, "{}: this server takes no weights; add --no-weights", name);
}

// What the uploader should know at once of a new member.
std::vector<std::string> warnings_of(const storage::ProductRecord& product, const MemberUsage& member) {
  static const Selection everything = select_all();
  std::vector<std::string> warnings = loading_warnings(product, member);
  std::set<std::string> reasons;
  const CustomOps custom(product.custom_ops);
  const std::vector<Miss> lacking = misses(everything, {&member, 1}, custom);
  for (const Miss& miss : lacking) reasons.insert(miss.reason);
  if (reasons.empty()) return warnings;
  const std::string more = reasons.size() > 1 ? fmt::format(" and {} more", reasons.size() - 1) : "";
  const std::string advice = custom.advice(product.name, unknown_operators(lacking));
  warnings.push_back(
      fmt::format("{}: opkiln has {}{}, so {} can have no library while it is a member; its config and "
                  "header are unaffected{}{}",
                  member.name, *reasons.begin(), more, product.name, advice.empty() ? "" : "; ", advice));
  return warnings;
}

}  // namespace

v1::FindMissingFilesResponse Fleet::find_missing_files(const Caller& caller,
                                                       const v1::FindMissingFilesRequest& request) {
  check_identifier("product", caller.may_read(request.product()).product());
  std::map<std::string, bool> is_present;  // In each of the roles in which it is asked for.
  store_.catalog().read(caller.gone(), [&](Database& db) {
    for (const std::string& digest : request.external_digests())
      is_present[digest] = is_visible_weights(db, caller, digest);
    for (const std::string& digest : request.digests())
      is_present.try_emplace(digest, true).first->second &= visible_model(db, caller, digest).has_value();
  });
  for (auto& [digest, present] : is_present) {
    const auto state = present ? store_.blobs().check(digest, caller.gone()) : storage::BlobState::kSound;
    if (state == storage::BlobState::kSound) continue;
    spdlog::warn("blob {} is {}; an upload of its file repairs it", digest, name_of(state));
    present = false;
  }
  v1::FindMissingFilesResponse response;
  response.set_refuses_weights(policy_.refuses_weights);
  for (const auto* digests : {&request.digests(), &request.external_digests()}) {
    for (const std::string& digest : *digests) {
      if (!std::exchange(is_present[digest], true)) response.add_digests(digest);
    }
  }
  return response;
}

Usage Fleet::analyze_sent(const Caller& caller, const std::string& name, const storage::Draft& file) {
  Usage usage = analyses_.analyze(name, FileView(file.path()).bytes(), caller.gone());
  if (policy_.refuses_weights && usage.format != MemberFormat::kConfig && usage.whole_digest.empty())
    refuse_weights(name);
  return usage;
}

void Fleet::take_in(const Caller& caller, const Members& members, const ChunkSource& chunks,
                    storage::Staging& staging) {
  std::vector<Announced> files = announced_files(members, true);
  for (const Announced& file : files) {
    if (policy_.refuses_weights && !file.is_member) refuse_weights(file.name);
  }
  const auto sent =
      receive_files(files, chunks, store_.scratch(), [&](const Announced& file, storage::Draft& draft) {
        if (!file.is_member) return staging.add(draft);
        const auto known = staging.hold(file.digest);
        if (known && known->format != static_cast<int>(MemberFormat::kPin)) return staging.add(draft);
        const storage::NewModel model =
            to_stored(file.digest, file.size, analyze_sent(caller, file.name, draft));
        check_storable(file.name, model);
        staging.add(draft, model);
      });

  std::erase_if(files, [&](const Announced& file) { return sent.contains(file.digest); });
  std::set<std::string> unsent;
  for (const Announced& file : files) unsent.insert(file.digest);
  staging.hold_all(unsent);
  store_.catalog().read(caller.gone(), [&](Database& db) {
    for (const auto& [name, digest, size, is_member] : files) {
      const bool is_there =
          is_member ? seems_whole(store_.blobs(), digest, known_model(db, caller, name, digest).size)
                    : is_visible_weights(db, caller, digest) && seems_whole(store_.blobs(), digest, size);
      if (!is_there) refuse_unsent(name);
    }
  });

  catch_up_on(digests_of(members), caller.gone());
  for (const v1::Member& member : members) {
    if (member.external_files().empty()) continue;
    staging.add(store_.catalog().read([&](Database& db) { return member_record(db, member).weights; }));
  }
}

v1::ChangeResponse Fleet::upload(const Caller& caller, const v1::UploadRequest::Header& request,
                                 const ChunkSource& chunks) {
  const WritePermit permit = caller.may<Rights::kWrite>(request.product(), "uploading");
  const Members& members = request.members();
  check_members(members);
  MemberEdit::Wish wish{.put = {members.begin(), members.end()},
                        .remove_other_files = request.sync(),
                        .attribution = request.attribution()};
  if (request.has_expected_revision()) wish.expected_revision = request.expected_revision();
  const MemberEdit edit(store_.catalog(), caller, permit, std::move(wish),
                        policy_.quotas.of(request.product()));
  storage::Staging staging(store_, caller.gone());
  take_in(caller, members, chunks, staging);

  std::vector<std::string> warnings;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const auto product =
        find_product(db, request.product()).value_or(storage::ProductRecord{.name = request.product()});
    for (const v1::Member& member : members) {
      const storage::MemberRecord record = member_record(db, member);
      const MemberUsage model = {.name = member.name(), .usage = load_usage(db, record.model)};
      if (const auto absent = absent_files(model.usage.external_files, record.weights); !absent.empty()) {
        warnings.push_back(
            fmt::format("{}: {}; its usage counts, but `check` refuses it and no release can load it",
                        member.name(), describe(absent)));
      }
      for (const std::string& warning : model.usage.warnings)
        warnings.push_back(member.name() + ": " + warning);
      std::ranges::move(warnings_of(product, model), std::back_inserter(warnings));
    }
  });
  v1::ChangeResponse response = edit.commit(product_locks_);
  staging.keep();
  if (response.has_change()) note_change(request.product());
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
