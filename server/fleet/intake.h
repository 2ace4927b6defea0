// The files of a call: receiving them, and finding those that the server is taken to have.
#pragma once

#include "opkiln/v1/members.pb.h"
#include "server/access/caller.h"
#include "storage/models.h"
#include "storage/products.h"
#include "storage/store.h"

namespace opkiln {

// Members with this prefix are pins, and no file may take such a name.
inline constexpr std::string_view kPinPrefix = "pin:";

// Fills in the next chunk of a call's files, or returns false after the last.
using ChunkSource = std::function<bool(v1::FileChunk&)>;

using Members = google::protobuf::RepeatedPtrField<v1::Member>;

// Of one call. Some exporters write a file for each tensor.
inline constexpr size_t kMostExternalFiles = 10'000;

// These two throw Error (kOverLimit).
void check_count_of_external_files(size_t count);
void check_model_size(const std::string& name, uint64_t size);

// Throws Error for the first whose name, digest, size or external files cannot be.
void check_members(const Members& members);

std::vector<std::string> digests_of(const Members& members);

// A file whose content a call may send.
struct Announced {
  std::string name;  // For messages.
  std::string digest;
  uint64_t size = 0;
  bool is_member = false;  // Otherwise only an external file.
};

// Each digest once.
std::vector<Announced> announced_files(const Members& members, bool with_external_files);

// Reads the chunks to their end, and hands over each file once it is whole and matches its digest. Returns
// the digests of those.
std::set<std::string> receive_files(const std::vector<Announced>& files, const ChunkSource& chunks,
                                    const Path& scratch,
                                    const std::function<void(const Announced&, storage::Draft&)>& take);

// For a member whose file was not sent. Throws Error (kAborted) unless the caller may know of it.
storage::ModelRecord known_model(storage::Database& db, const Caller& caller, const std::string& name,
                                 const std::string& digest);
[[noreturn]] void refuse_unsent(const std::string& name);

// Throws Error (kOverLimit) if storing the usage would take a long write.
void check_storable(std::string_view name, const storage::NewModel& model);

// Reads each member's files. Throws Error (kPrecondition), saying how to repair it, for one that is not
// sound.
void check_blobs(const storage::Store& store, const std::vector<storage::MemberRecord>& members,
                 const Abandoned& abandoned);

}  // namespace opkiln
