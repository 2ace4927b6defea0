// A product at one moment, and the way from there to its library.
#pragma once

#include <ctime>

#include "opkiln/v1/builds.pb.h"
#include "server/access/caller.h"
#include "server/libraries/selection.h"
#include "storage/products.h"

namespace opkiln {

// In bytes; 0 where there is none.
struct Budgets {
  int64_t library = 0, drop_in = 0;
};

struct ProductState {
  ProductState(storage::Database& db, const Caller& caller, const std::string& name);

  // As it would be with these members.
  ProductState(storage::Database& db, storage::ProductRecord product,
               std::vector<storage::MemberRecord> members);

  CustomOps custom_ops() const { return CustomOps(product.custom_ops); }

  // The first member that no library can serve, or null.
  const storage::MemberRecord* obstacle() const;

  // Throws Error (kPrecondition) unless our kernels can serve every member.
  Selection complete_selection(std::optional<TypeSet> global_types, Optimize optimize) const;

  // What the library that was last delivered is optimised for, unless `asked` says otherwise. The gate goes
  // by the smallest of all targets.
  Optimize delivered_for(const std::string& target, v1::Optimize asked = v1::OPTIMIZE_UNSPECIFIED) const;
  Optimize judged_for(v1::Optimize asked) const;

  // All zero for a target that the product has never had.
  storage::TargetRecord target(const std::string& name) const;
  // Those that bind a variant, which are its own or else its target's.
  Budgets budgets(const std::string& variant) const;
  // Throws Error (kPrecondition), showing what grew since the library that was last delivered.
  void check_budget(const v1::Library& library) const;

  // With the product and its members filled in.
  v1::Manifest manifest() const;

  storage::ProductRecord product;
  std::vector<storage::MemberRecord> members;
  std::vector<MemberUsage> usage;  // In the same order.
  std::vector<storage::TargetRecord> targets;
  std::time_t changed = 0;  // When it last did.
};

// As `select`, but global types that would break a member throw Error (kPrecondition).
Selection select_within(std::span<const MemberUsage> members, std::optional<TypeSet> global_types,
                        Optimize optimize = Optimize::kSpeed, const CustomOps& custom = {});

inline Optimize parse_optimize(v1::Optimize asked) {
  return asked == v1::OPTIMIZE_SIZE ? Optimize::kSize : Optimize::kSpeed;
}

// A line for each thing that the library lacks, with the members that need it.
std::vector<std::string> describe_misses(std::span<const Miss> misses);

// Those lines for some of the members that keep a product from having any library.
std::vector<std::string> describe_obstacles(storage::Database& db, const storage::ProductRecord& product);

// Makes the library the one against which growth is measured, if the product still exists.
void note_delivery(storage::Database& db, const storage::ProductRecord& product, const v1::Library& library);

}  // namespace opkiln
