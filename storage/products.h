// Products, with their members, history and budgets.
#pragma once

#include <set>

#include "storage/footprint.h"

namespace opkiln::storage {

struct ProductRecord {
  Id id = 0;
  std::string name;
  int64_t revision = 0;
  std::string ort_version, architectures;  // Empty unless they have been set.
  int64_t models_budget = 0;
  std::string custom_ops;
};

std::vector<ProductRecord> list_products(Database& db);  // By name.
std::optional<ProductRecord> find_product(Database& db, const std::string& name);
ProductRecord find_or_add_product(Database& db, const std::string& name);
void put_settings(Database& db, const ProductRecord& product);
// Hides it, under a name that starts with '!', for `purge_removed_products` to delete.
void remove_product(Database& db, Id product);

struct MemberRecord {
  std::string name;
  ModelRecord model;
  Id weights_id = 0;
  Weights weights;
};

// By name. `source` is a table of members with the conditions for its rows, such as "members WHERE model =
// ?".
std::vector<MemberRecord> members_from(Database& db, std::string_view source, const auto&... arguments) {
  auto members = db.rows<MemberRecord>("SELECT name, " + std::string(kModelColumns) +
                                           ", weights FROM (SELECT * FROM " + std::string(source) +
                                           ") CROSS JOIN models ON models.id = model ORDER BY name",
                                       arguments...);
  for (MemberRecord& member : members) member.weights = weights_with_id(db, member.weights_id);
  return members;
}

std::vector<MemberRecord> list_members(Database& db, Id product);  // By name.
std::optional<MemberRecord> find_member(Database& db, Id product, const std::string& name);
// What an export must know of every member. Its texts last only for the visit.
struct MemberBrief {
  std::string_view name, shown_digest;
  Id model = 0;
  bool is_plain = false;  // It has no warnings, no list of types, and not all operators.
  int ir_version = 0, onnx_opset = 0, ml_opset = 0;
};
void for_each_member(Database& db, Id product,
                     const std::function<void(const MemberBrief&)>& visit);  // By name.

// The first few that no library can serve.
std::vector<MemberRecord> list_obstacles(Database& db, Id product, int limit);
std::set<Id> products_with_obstacles(Database& db);
int64_t count_members(Database& db, Id product);

// `revision` becomes the product's.
void add_history(Database& db, Id product, int64_t revision, const std::string& change);
// The newest first. A limit of 0 means all.
Lines list_history(Database& db, Id product, int64_t limit);

struct TargetRecord {
  std::string target;
  int64_t budget = 0;
  int64_t delivered_bytes = 0;
  std::string delivered;
  int64_t drop_in_budget = 0, delivered_drop_in_bytes = 0;
};

std::vector<TargetRecord> list_targets(Database& db, Id product);
// All zero for a target that the product has never had.
TargetRecord find_target(Database& db, Id product, const std::string& target);
void put_target(Database& db, Id product, const TargetRecord& record);

}  // namespace opkiln::storage
