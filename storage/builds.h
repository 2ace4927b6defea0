// Builds, waiting and ended.
#pragma once

#include "storage/models.h"

namespace opkiln::storage {

enum class BuildState : uint8_t { kPending, kSucceeded, kFailed, kCancelled };

struct BuildRecord {
  std::string key, target;
  BuildState state = BuildState::kPending;
  int64_t requested_at = 0, used_at = 0;
  std::string archive;  // A blob, once it has succeeded.
  int64_t size = 0;
  std::string selection, library, log;
};

void put_build(Database& db, const BuildRecord& build);
std::optional<BuildRecord> find_build(Database& db, const std::string& key);
Lines build_keys_starting(Database& db, const std::string& prefix);

// The newest first, without their last three fields. A limit of 0 means all.
std::vector<BuildRecord> list_builds(Database& db, int64_t limit);
// The oldest first.
std::vector<BuildRecord> pending_builds(Database& db);

void mark_build_used(Database& db, const std::string& key, int64_t time);
// Those that have ended, and that nobody has used after that time.
std::vector<Unused> unused_builds(Database& db, int64_t since);
// Gives the blobs that it named. Nothing happens unless it is still one of those.
std::optional<Lines> remove_unused_build(Database& db, const std::string& key, int64_t since);
void remove_build(Database& db, const std::string& key);

}  // namespace opkiln::storage
