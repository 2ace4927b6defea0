#include "server/fleet/intake.h"

#include <set>

#include "server/base/refusal.h"
#include "server/fleet/names.h"
#include "server/fleet/stored_usage.h"
#include "server/usage/analyze.h"
#include "support/text.h"

namespace opkiln {
namespace {

using enum Error::Kind;

// The first member with each digest.
std::map<std::string, const v1::Member*> check_members(const Intake::Members& members) {
  if (members.empty()) refuse(kInvalid, "no files were given");
  std::set<std::string_view> names;
  std::map<std::string, const v1::Member*> by_digest;
  for (const v1::Member& member : members) {
    const std::string& name = member.name();
    check_one_line("the name", name);
    if (name.empty() || name.starts_with(kPinPrefix)) {
      refuse(kInvalid, "'{}' cannot name a file: a name is not empty, and does not start with '{}'", name,
             kPinPrefix);
    }
    if (!names.insert(name).second) refuse(kInvalid, "two files have the name {}", name);
    if (!is_digest(member.digest()))
      refuse(kInvalid, "{}: its digest is not a SHA-256 in lowercase hex", name);
    if (member.size() > kMaxModelBytes) refuse(kOverLimit, "{}: it is larger than the limit of 2 GiB", name);
    if (member.size() == 0) refuse(kInvalid, "{}: the file is empty", name);
    by_digest.emplace(member.digest(), &member);
  }
  return by_digest;
}

storage::ModelRecord known_model(Database& db, const Caller& caller, const v1::Member& member,
                                 bool was_sent = false) {
  auto model = was_sent ? find_model(db, member.digest()) : visible_model(db, caller, member.digest());
  if (!model || model->format == static_cast<int>(MemberFormat::kPin)) {
    refuse(kAborted, "{}: it was not sent, and the server does not have it", member.name());
  }
  return *model;
}

}  // namespace

Intake::Intake(storage::Store& store, const Caller& caller, const Members& members, const ChunkSource& chunks)
    : store_(store), caller_(caller) {
  const auto by_digest = check_members(members);
  const v1::Member* current = nullptr;
  for (v1::FileChunk chunk; chunks(chunk);) {
    if (!current || chunk.digest() != current->digest()) {
      if (current) analyze_received(*current);
      const auto named = by_digest.find(chunk.digest());
      if (named == by_digest.end()) refuse(kInvalid, "a chunk belongs to no file that the header names");
      current = named->second;
      if (!received_.try_emplace(chunk.digest(), store.scratch()).second) {
        refuse(kInvalid, "{}: its chunks do not come together", current->name());
      }
    }
    storage::Draft& draft = received_.at(chunk.digest()).draft;
    if (draft.size() + chunk.data().size() > current->size()) {
      refuse(kInvalid, "{}: more arrived than its {} bytes", current->name(), current->size());
    }
    draft.append(chunk.data());
  }
  if (current) analyze_received(*current);
}

void Intake::analyze_received(const v1::Member& member) {
  Received& file = received_.at(member.digest());
  if (file.draft.size() != member.size()) {
    refuse(kInvalid, "{}: only {} of its {} bytes arrived", member.name(), file.draft.size(), member.size());
  }
  if (file.draft.finish() != member.digest()) {
    refuse(kInvalid, "{}: its bytes do not match its digest; did it change meanwhile?", member.name());
  }
  file.usage = analyze_file(member.name(), FileView(file.draft.path()).bytes());
}

Usage Intake::usage_of(Database& db, const v1::Member& member) const {
  const auto file = received_.find(member.digest());
  return file != received_.end() ? file->second.usage : load_usage(db, known_model(db, caller_, member));
}

storage::ModelRecord Intake::add_to_catalog(Database& db, const v1::Member& member) const {
  const auto file = received_.find(member.digest());
  if (file != received_.end() && !find_model(db, member.digest())) {
    store_usage(db, member.digest(), member.size(), file->second.usage);
  }
  return known_model(db, caller_, member, file != received_.end());
}

void Intake::sync() {
  for (auto& [digest, file] : received_) file.draft.sync();
}

void Intake::move_into_store() {
  for (auto& [digest, file] : received_) store_.blobs().add(file.draft);
}

}  // namespace opkiln
