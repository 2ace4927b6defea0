#include "server/fleet/intake.h"

#include <set>

#include "server/base/refusal.h"
#include "server/fleet/names.h"
#include "server/libraries/absent_files.h"
#include "server/usage/analyze.h"
#include "support/text.h"

namespace opkiln {
namespace {

using enum Error::Kind;

constexpr size_t kMaxTypesInARow = 100;

constexpr uint64_t kMaxExternalBytes = uint64_t{1} << 40;

void check_whole(const Announced& announced, storage::Draft& file) {
  if (file.size() != announced.size)
    refuse(kInvalid, "{}: only {} of its {} bytes arrived", announced.name, file.size(), announced.size);
  if (file.finish() != announced.digest)
    refuse(kInvalid, "{}: its bytes do not match its digest; did it change meanwhile?", announced.name);
}

std::string name_of(const v1::Member& member, const v1::ExternalFile& file) {
  return fmt::format("{} of {}", file.location(), member.name());
}

// Sizes by digest, which must agree wherever a call gives one.
class Sizes {
 public:
  void check(const std::string& name, const std::string& digest, uint64_t size) {
    if (!is_digest(digest)) refuse(kInvalid, "{}: its digest is not a SHA-256 in lowercase hex", name);
    if (sizes_.try_emplace(digest, size).first->second != size)
      refuse(kInvalid, "{}: another file has its digest, but not its size", name);
  }

 private:
  std::map<std::string_view, uint64_t> sizes_;
};

void check_external_files(const v1::Member& member, Sizes& sizes) {
  std::set<std::string_view> locations;
  std::map<Path, std::string_view> digests;  // By the file that a location leads to.
  for (const v1::ExternalFile& file : member.external_files()) {
    check_one_line("the location", file.location());
    const std::string name = name_of(member, file);
    if (!is_within_folder(file.location())) refuse(kInvalid, "{}: it is outside the model's folder", name);
    const auto first = digests.try_emplace(Path(file.location()).lexically_normal(), file.digest()).first;
    if (!locations.insert(file.location()).second || first->second != file.digest())
      refuse(kInvalid, "{}: it is given twice", name);
    if (file.size() > kMaxExternalBytes) refuse(kOverLimit, "{}: it is larger than the limit of 1 TiB", name);
    sizes.check(name, file.digest(), file.size());
  }
}

size_t bytes_of(const storage::Lines& lines) {
  size_t bytes = 0;
  for (const std::string& line : lines) bytes += line.size() + 1;
  return bytes;
}

}  // namespace

void check_count_of_external_files(size_t count) {
  if (count > kMostExternalFiles)
    refuse(kOverLimit, "one call can have at most {} external files; split it",
           with_commas(kMostExternalFiles));
}

void check_model_size(const std::string& name, uint64_t size) {
  if (size > kMaxModelBytes) refuse(kOverLimit, "{}: it is larger than the limit of 2 GiB", excerpt(name));
}

void check_members(const Members& members) {
  if (members.empty()) refuse(kInvalid, "no files were given");
  std::set<std::string_view> names;
  Sizes sizes;
  size_t external_files = 0;
  for (const v1::Member& member : members) {
    const std::string& name = member.name();
    check_one_line("the name", name);
    if (name.empty() || name.starts_with(kPinPrefix)) {
      refuse(kInvalid, "'{}' cannot name a file: a name is not empty, and does not start with '{}'", name,
             kPinPrefix);
    }
    if (!names.insert(name).second) refuse(kInvalid, "two files have the name {}", name);
    sizes.check(name, member.digest(), member.size());
    check_model_size(name, member.size());
    if (member.size() == 0) refuse(kInvalid, "{}: the file is empty", name);
    check_count_of_external_files(external_files += member.external_files_size());
    check_external_files(member, sizes);
  }
}

std::vector<std::string> digests_of(const Members& members) {
  std::vector<std::string> digests;
  for (const v1::Member& member : members) digests.push_back(member.digest());
  return digests;
}

std::vector<Announced> announced_files(const Members& members, bool with_external_files) {
  std::vector<Announced> files;
  std::set<std::string_view> digests;
  for (const v1::Member& member : members) {
    if (digests.insert(member.digest()).second)
      files.push_back({member.name(), member.digest(), member.size(), true});
  }
  if (!with_external_files) return files;
  for (const v1::Member& member : members) {
    for (const v1::ExternalFile& file : member.external_files()) {
      if (!file.withheld() && digests.insert(file.digest()).second)
        files.push_back({name_of(member, file), file.digest(), file.size()});
    }
  }
  return files;
}

std::set<std::string> receive_files(const std::vector<Announced>& files, const ChunkSource& chunks,
                                    const Path& scratch,
                                    const std::function<void(const Announced&, storage::Draft&)>& take) {
  std::map<std::string_view, const Announced*> by_digest;
  for (const Announced& file : files) by_digest.emplace(file.digest, &file);
  std::set<std::string> received;
  v1::FileChunk chunk;
  bool more = chunks(chunk);
  const auto receive = [&](const Announced& announced) {
    if (!received.insert(announced.digest).second)
      refuse(kInvalid, "{}: its chunks do not come together", announced.name);
    storage::Draft file(scratch);
    for (; more && chunk.digest() == announced.digest; more = chunks(chunk)) {
      if (file.size() + chunk.data().size() > announced.size)
        refuse(kInvalid, "{}: more arrived than its {} bytes", announced.name, announced.size);
      file.append(chunk.data());
    }
    check_whole(announced, file);
    take(announced, file);
  };
  while (more) {
    const auto named = by_digest.find(chunk.digest());
    if (named == by_digest.end()) refuse(kInvalid, "a chunk belongs to no file that the header names");
    receive(*named->second);
  }
  for (const Announced& file : files) {
    if (file.size == 0 && !received.contains(file.digest)) receive(file);
  }
  return received;
}

void refuse_unsent(const std::string& name) {
  refuse(kAborted, "{}: it was not sent, and the server does not have it", name);
}

storage::ModelRecord known_model(Database& db, const Caller& caller, const std::string& name,
                                 const std::string& digest) {
  const auto model = visible_model(db, caller, digest);
  if (!model || model->format == static_cast<int>(MemberFormat::kPin)) refuse_unsent(name);
  return *model;
}

void check_storable(std::string_view name, const storage::NewModel& model) {
  size_t bytes = 0;
  for (const auto& [record, counted, types] : model.usage) {
    const storage::Signature& row = record.signature;
    if (types.size() > kMaxTypesInARow)
      refuse(kOverLimit, "{}: over the limit of {} different types in one node", name, kMaxTypesInARow);
    bytes += row.domain.size() + row.op.size() + bytes_of(row.inputs) + bytes_of(row.outputs) +
             bytes_of(row.attributes) + bytes_of(record.node_names);
  }
  if (bytes > kMostUsageBytes)
    refuse(kOverLimit, "{}: over the limit of 4 MiB for the names and types of its distinct nodes", name);
}

void check_blobs(const storage::Store& store, const std::vector<storage::MemberRecord>& members,
                 const Abandoned& abandoned) {
  std::set<std::string> checked;
  for (const storage::MemberRecord& member : members) {
    for (const storage::SizedFile& file : files_of(member.model, member.weights, storage::Measure::kStored)) {
      if (!checked.insert(file.digest).second) continue;
      const storage::BlobState state = store.blobs().check(file.digest, abandoned);
      if (state == storage::BlobState::kSound) continue;
      refuse(kPrecondition, "the server's copy of {}{} is {}; {} it again to repair it",
             file.digest == member.model.digest ? "" : "the weights of ", member.name, name_of(state),
             member.name.starts_with(kPinPrefix) ? "pin" : "upload");
    }
  }
}

}  // namespace opkiln
