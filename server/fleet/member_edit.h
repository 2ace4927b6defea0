#pragma once

#include <optional>
#include <set>

#include "opkiln/v1/members.pb.h"
#include "server/access/caller.h"
#include "storage/catalog.h"
#include "support/keyed_lock.h"

namespace opkiln {

// A change of one product's members, which becomes one entry of its history. It is worked out in a read, so
// that its write, for which all products wait, has only to store the outcome.
class MemberEdit {
 public:
  struct Wish {
    std::vector<v1::Member> put;   // To add or replace, with their files. They create the product.
    std::set<std::string> remove;  // Each must be a member.
    bool remove_other_files = false;
    v1::Attribution attribution;
    std::optional<int64_t> expected_revision;
  };

  // Already refuses what the names and sizes show to be wrong or too much, so that no file is sent in vain.
  MemberEdit(storage::Catalog& catalog, const Caller& caller, WritePermit permit, Wish wish,
             std::optional<int64_t> quota);

  // The models and weights to put must be in the catalog, and held there. `products` orders the edits of each
  // product.
  v1::ChangeResponse commit(KeyedLocks& products) const;

 private:
  struct Difference;
  struct Plan;

  Difference compare(storage::Database& db) const;
  Plan make_plan(storage::Database& db) const;

  storage::Catalog& catalog_;
  const Caller& caller_;
  const WritePermit permit_;
  const Wish wish_;
  const std::optional<int64_t> quota_;
};

}  // namespace opkiln
