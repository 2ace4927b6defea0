#pragma once

#include "opkiln/v1/members.pb.h"
#include "server/access/caller.h"
#include "storage/products.h"

namespace opkiln {

// Throws Error (kInvalid, kOverLimit).
void check_attribution(const v1::Attribution& attribution);

// Makes it the entry that follows the product's last, at this time.
void stamp(v1::Change& change, const storage::ProductRecord& product);

// Changes to one product inside a write, which become one entry of its history. MemberEdit changes members.
class ProductEdit {
 public:
  // The product must exist.
  ProductEdit(storage::Database& db, const WritePermit& permit, const v1::Attribution& attribution);

  // For a change that the caller has made itself.
  void note(const std::string& action, const std::string& subject, const std::string& detail = "");

  v1::ChangeResponse finish();

 private:
  storage::Database& db_;
  storage::ProductRecord product_;
  v1::Change change_;
};

}  // namespace opkiln
