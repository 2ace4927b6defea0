// Products, with their members, history and budgets.
#pragma once

#include "storage/database.h"

namespace opkiln::storage {

struct ProductRecord {
  Id id = 0;
  std::string name;
  int64_t revision = 0;
  std::string ort_version;  // Empty unless it has been set.
};

std::vector<ProductRecord> list_products(Database& db);  // By name.
std::optional<ProductRecord> find_product(Database& db, const std::string& name);
ProductRecord find_or_add_product(Database& db, const std::string& name);
void set_ort_version(Database& db, Id product, const std::string& version);
// Hides it, under a name that starts with '!', for `purge_removed_products` to delete.
void remove_product(Database& db, Id product);
// The sizes, by digest, of the models and bundles of its releases.
std::map<std::string, int64_t> released_blobs(Database& db, Id product);

struct MemberRecord {
  std::string name;
  Id model = 0;
  std::string digest;
  int64_t size = 0;
  int format = 0;
  int64_t global_types = -1;
  bool all_operators = false;
  Lines warnings;
  std::string whole_digest;  // As in ModelRecord.
  int64_t whole_size = 0;

  // As users know the file.
  const std::string& shown_digest() const { return whole_digest.empty() ? digest : whole_digest; }
};

// The columns of MemberRecord, from a table of members joined with `models`.
inline constexpr const char* kMemberColumns =
    "name, model, digest, size, format, global_types, all_operators, warnings, whole_digest, whole_size";

std::vector<MemberRecord> list_members(Database& db, Id product);  // By name.
std::optional<MemberRecord> find_member(Database& db, Id product, const std::string& name);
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
  int64_t drop_in_budget = 0;
};

std::vector<TargetRecord> list_targets(Database& db, Id product);
// All zero for a target that the product has never had.
TargetRecord find_target(Database& db, Id product, const std::string& target);
void put_target(Database& db, Id product, const TargetRecord& record);

}  // namespace opkiln::storage
