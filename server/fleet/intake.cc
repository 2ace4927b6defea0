#include "server/fleet/intake.h"

#include <set>

#include "server/base/refusal.h"
#include "server/fleet/names.h"
#include "server/usage/analyze.h"
#include "support/text.h"

namespace opkiln {
namespace {

using enum Error::Kind;

constexpr size_t kMaxTypesInARow = 100;

void check_whole(const v1::Member& member, storage::Draft& file) {
  if (file.size() != member.size()) {
    refuse(kInvalid, "{}: only {} of its {} bytes arrived", member.name(), file.size(), member.size());
  }
  if (file.finish() != member.digest()) {
    refuse(kInvalid, "{}: its bytes do not match its digest; did it change meanwhile?", member.name());
  }
}

size_t bytes_of(const storage::Lines& lines) {
  size_t bytes = 0;
  for (const std::string& line : lines) bytes += line.size() + 1;
  return bytes;
}

}  // namespace

void check_members(const Members& members) {
  if (members.empty()) refuse(kInvalid, "no files were given");
  std::set<std::string_view> names;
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
  }
}

std::vector<std::string> digests_of(const Members& members) {
  std::vector<std::string> digests;
  for (const v1::Member& member : members) digests.push_back(member.digest());
  return digests;
}

std::set<std::string> receive_files(const Members& members, const ChunkSource& chunks, const Path& scratch,
                                    const std::function<void(const v1::Member&, storage::Draft&)>& take) {
  std::map<std::string_view, const v1::Member*> by_digest;  // The first with each.
  for (const v1::Member& member : members) by_digest.emplace(member.digest(), &member);
  std::set<std::string> received;
  v1::FileChunk chunk;
  for (bool more = chunks(chunk); more;) {
    const auto named = by_digest.find(chunk.digest());
    if (named == by_digest.end()) refuse(kInvalid, "a chunk belongs to no file that the header names");
    const v1::Member& member = *named->second;
    if (!received.insert(member.digest()).second)
      refuse(kInvalid, "{}: its chunks do not come together", member.name());
    storage::Draft file(scratch);
    for (; more && chunk.digest() == member.digest(); more = chunks(chunk)) {
      if (file.size() + chunk.data().size() > member.size()) {
        refuse(kInvalid, "{}: more arrived than its {} bytes", member.name(), member.size());
      }
      file.append(chunk.data());
    }
    check_whole(member, file);
    take(member, file);
  }
  return received;
}

void refuse_unsent(const v1::Member& member) {
  refuse(kAborted, "{}: it was not sent, and the server does not have it", member.name());
}

storage::ModelRecord known_model(Database& db, const Caller& caller, const v1::Member& member) {
  const auto model = visible_model(db, caller, member.digest());
  if (!model || model->format == static_cast<int>(MemberFormat::kPin)) refuse_unsent(member);
  return *model;
}

void check_storable(std::string_view name, const storage::NewModel& model) {
  size_t bytes = 0;
  for (const auto& [row, counted, types] : model.usage) {
    if (types.size() > kMaxTypesInARow)
      refuse(kOverLimit, "{}: over the limit of {} different types in one node", name, kMaxTypesInARow);
    bytes += row.domain.size() + row.op.size() + bytes_of(row.inputs) + bytes_of(row.outputs) +
             bytes_of(row.node_names);
  }
  if (bytes > kMostUsageBytes)
    refuse(kOverLimit, "{}: over the limit of 4 MiB for the names and types of its distinct nodes", name);
}

void check_blobs(const storage::Store& store, const std::vector<storage::MemberRecord>& members,
                 const Abandoned& abandoned) {
  std::set<std::string_view> checked;
  for (const storage::MemberRecord& member : members) {
    if (!checked.insert(member.digest).second) continue;
    const storage::BlobState state = store.blobs().check(member.digest, abandoned);
    if (state == storage::BlobState::kSound) continue;
    refuse(kPrecondition, "the server's copy of {} is {}; {} it again to repair it", member.name,
           name_of(state), member.name.starts_with(kPinPrefix) ? "pin" : "upload");
  }
}

}  // namespace opkiln
