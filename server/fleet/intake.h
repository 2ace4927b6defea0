#pragma once

#include <map>

#include "server/fleet/fleet.h"
#include "server/usage/usage.h"
#include "storage/models.h"
#include "storage/store.h"

namespace opkiln {

// Members with this prefix are pins, and no file may take such a name.
inline constexpr std::string_view kPinPrefix = "pin:";

// The files of one call, received and analysed. Those that are not kept leave no trace.
class Intake {
 public:
  using Members = google::protobuf::RepeatedPtrField<v1::Member>;

  // Reads the chunks to their end. Throws Error for the first file that is refused.
  Intake(storage::Store& store, const Caller& caller, const Members& members, const ChunkSource& chunks);

  // These two serve files that were sent and files that the catalog had.
  Usage usage_of(storage::Database& db, const v1::Member& member) const;
  storage::ModelRecord add_to_catalog(storage::Database& db, const v1::Member& member) const;

  // Before the transaction that adds them, and at its end.
  void sync();
  void move_into_store();

 private:
  struct Received {
    explicit Received(const Path& folder) : draft(folder) {}
    storage::Draft draft;
    Usage usage;
  };

  void analyze_received(const v1::Member& member);

  storage::Store& store_;
  const Caller& caller_;
  std::map<std::string, Received> received_;  // By digest.
};

}  // namespace opkiln
