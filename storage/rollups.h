// Usage summed per product: the queries that it answers. MemberChange keeps it up to date.
#pragma once

#include "storage/membership.h"
#include "storage/models.h"

namespace opkiln::storage {

// Makes `count_usage` count a new signature.
void index_signature(Database& db, Id signature, const std::string& domain, const std::string& op,
                     Lines types);

struct UsageQuery {
  Ids products;
  std::string domain, op, type;  // Empty lets everything through.
  bool by_product = false, by_member = false, by_operator = false;
  std::optional<Id> release;  // Counted instead of `products`.
};

struct UsageCount {
  std::string product, member, domain, op, type;  // Empty stands for any.
  int64_t members = 0, nodes = 0;
};

// Sorted. Without a filter on the type, each group has a total, with an empty type, and then a row a type.
std::vector<UsageCount> count_usage(Database& db, const UsageQuery& query);

struct FirstUse {
  Id signature = 0, context = 0, product = 0;
  std::string member;

  auto operator<=>(const FirstUse&) const = default;
};

// Each distinct row once, with the member that has it first: by the product's id, and then by name. They are
// in order of signature. The time does not grow with members.
std::vector<FirstUse> first_uses(Database& db, Ids products);

struct MemberRow {
  std::string member;
  UsageRecord record;
};

// The rows of a product's members for the operators of one name, by member and signature.
std::vector<MemberRow> operator_usage(Database& db, Id product, const std::string& op);

// Of the products' members, or without products of every stored file.
Lines operator_names(Database& db, const std::optional<Ids>& products);
Lines domain_names(Database& db, const std::optional<Ids>& products);

// The names of those whose rollups differ from sums made afresh.
Lines products_with_wrong_sums(Database& db);

}  // namespace opkiln::storage
