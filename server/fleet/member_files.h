// A member with its external files, between the API and the catalog.
#pragma once

#include "opkiln/v1/members.pb.h"
#include "server/usage/usage.h"
#include "storage/products.h"

namespace opkiln {

// Those of the member's files that its model names. A client may list more, as from a function that is never
// called.
storage::Weights weights_of(const v1::Member& member, std::span<const ExternalFile> named);

// If the catalog lacks its model, that has only what the caller said of it, and the id 0.
storage::MemberRecord member_record(storage::Database& db, const v1::Member& member);

inline bool have_same_files(const storage::MemberRecord& a, const storage::MemberRecord& b) {
  return a.model.digest == b.model.digest && a.weights == b.weights;
}

v1::Member describe_member(const storage::MemberRecord& record, std::span<const ExternalFile> named);
// For history and differences.
v1::Change::Item describe_change(const std::string& action, const storage::MemberRecord& member);

// What the models take on a device, where equal files count once.
int64_t models_bytes(std::span<const storage::MemberRecord> members);
// "the models of camera take ... over their budget of ...".
std::string over_models_budget(const storage::ProductRecord& product, int64_t bytes);

}  // namespace opkiln
