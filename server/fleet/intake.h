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

// Throws Error for the first whose name, digest or size cannot be.
void check_members(const Members& members);

std::vector<std::string> digests_of(const Members& members);

// Reads the chunks to their end, and hands over each file once it is whole and matches its digest. Returns
// the digests of those.
std::set<std::string> receive_files(const Members& members, const ChunkSource& chunks, const Path& scratch,
                                    const std::function<void(const v1::Member&, storage::Draft&)>& take);

// For a member whose file was not sent. Throws Error (kAborted) unless the caller may know of it.
storage::ModelRecord known_model(storage::Database& db, const Caller& caller, const v1::Member& member);
[[noreturn]] void refuse_unsent(const v1::Member& member);

// Throws Error (kOverLimit) if storing the usage would take a long write.
void check_storable(std::string_view name, const storage::NewModel& model);

// Reads each member's file. Throws Error (kPrecondition), saying how to repair it, for one that is not sound.
void check_blobs(const storage::Store& store, const std::vector<storage::MemberRecord>& members,
                 const Abandoned& abandoned);

}  // namespace opkiln
