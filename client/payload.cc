#include "client/payload.h"

#include <fcntl.h>
#include <strings.h>

#include "client/outline/outline.h"
#include "support/outline.h"
#include "support/sha256.h"
#include "support/text.h"

namespace opkiln::client {
namespace {

constexpr uint64_t kMaxMemberBytes = uint64_t{2}
                                     << 30;  // The API's limit, applied here to spare the hashing.
constexpr size_t kChunkBytes = 1 << 20;

bool is_called_config(const Path& path) { return strcasecmp(path.extension().c_str(), ".config") == 0; }

[[noreturn]] void refuse(const Path& path, const std::string& cause) {
  throw std::runtime_error(printable(path.string()) + ": " + cause);
}

std::string digest_of(const Path& path) {
  Sha256 hash;
  read_in_pieces(path, [&](std::string_view piece) { hash.update(piece); });
  return hash.finish();
}

// Empty for a config.
std::string outline_of(const Path& path, const FileView& whole, const std::string& digest) {
  try {
    std::string outline = Outline{digest, whole.bytes().size()}.bytes();
    append_without_weights(whole, outline);
    return outline;
  } catch (const NoModel& error) {
    // Anything else might be a model in another form, with its weights.
    if (is_called_config(path)) return "";
    if (whole.bytes().starts_with("version https://git-lfs."))
      refuse(path, "it is a Git LFS pointer, not the file itself; run 'git lfs pull'");
    refuse(path, std::string(error.what()) + ", so its weights cannot be taken out");
  } catch (const std::runtime_error& error) {
    refuse(path, error.what());
  }
}

}  // namespace

bool Payload::for_each_chunk(const std::function<bool(std::string_view)>& take) const {
  for (size_t start = 0; start < outline.size(); start += kChunkBytes) {
    if (!take(std::string_view(outline).substr(start, kChunkBytes))) return false;
  }
  if (!outline.empty()) return true;
  const Descriptor file(path, O_RDONLY);
  std::string buffer(std::min<uint64_t>(size + 1, kChunkBytes), '\0');
  for (std::string_view chunk; !(chunk = read_some(file, buffer, path)).empty();) {
    if (!take(chunk)) return false;
  }
  return true;
}

void Payload::check_has_no_weights() const {
  if (outline.empty() && !is_called_config(path))
    refuse(path, "this server takes no weights; add --no-weights");
}

Payloads::Payloads(const std::vector<LocalFile>& files, bool sends_external) {
  for (const LocalFile& file : files) {
    const std::vector<ExternalFile> external = external_files_of(file.path);
    v1::Member& member = *members_.Add();
    add_member(file, member);
    for (const ExternalFile& each : external)
      add_external_file(each, file.no_weights, sends_external, member);
  }
}

v1::FindMissingFilesRequest Payloads::question(const std::string& product) const {
  v1::FindMissingFilesRequest question = question_;
  question.set_product(product);
  return question;
}

void Payloads::add_member(const LocalFile& file, v1::Member& member) {
  if (printable(file.name) != file.name)
    refuse(file.path, "a name must be UTF-8, without control characters");
  const FileView whole(file.path);
  Payload payload{.path = file.path, .size = whole.bytes().size()};
  if (payload.size > kMaxMemberBytes) refuse(file.path, "it is larger than the limit of 2 GiB");
  std::string digest = digest_of(file.path);
  if (file.no_weights) payload.outline = outline_of(file.path, whole, digest);
  if (!payload.outline.empty()) {
    digest = sha256(payload.outline);
    payload.size = payload.outline.size();
  }
  member.set_name(file.name);
  member.set_size(payload.size);
  member.set_digest(digest);
  if (by_digest_.try_emplace(digest, std::move(payload)).second) question_.add_digests(digest);
}

void Payloads::add_external_file(const ExternalFile& file, bool is_withheld, bool is_wanted,
                                 v1::Member& member) {
  const auto [known, is_new] = hashed_.try_emplace(file.path);
  if (is_new) {
    known->second.set_size(std::filesystem::file_size(file.path));
    known->second.set_digest(digest_of(file.path));
  }
  v1::ExternalFile& external = *member.add_external_files() = known->second;
  external.set_location(file.location);
  external.set_withheld(is_withheld);
  if (is_withheld || !is_wanted) return;
  if (by_digest_.try_emplace(external.digest(), Payload{.path = file.path, .size = external.size()}).second)
    question_.add_external_digests(external.digest());
}

}  // namespace opkiln::client
