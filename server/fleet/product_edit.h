#pragma once

#include <set>
#include <tuple>

#include "opkiln/v1/members.pb.h"
#include "server/access/caller.h"
#include "storage/models.h"
#include "storage/products.h"

namespace opkiln {

// Changes to one product inside a write, which become one entry of its history.
class ProductEdit {
 public:
  // The product must exist.
  ProductEdit(storage::Database& db, const WritePermit& permit, const v1::Attribution& attribution);

  // Adds or replaces.
  void put_member(const std::string& name, const storage::ModelRecord& model);
  void remove_member(const storage::MemberRecord& member);
  // For a change that the caller has made itself.
  void note(const std::string& action, const std::string& subject, const std::string& detail = "");

  v1::ChangeResponse finish();

 private:
  using OperatorTypes = std::set<std::tuple<std::string, std::string, std::string>>;
  OperatorTypes operator_types();

  storage::Database& db_;
  storage::ProductRecord product_;
  OperatorTypes before_;
  v1::Change change_;
};

}  // namespace opkiln
