// Members come and go only through MemberChange, which keeps their product's sums of usage and of bytes
// right.
#pragma once

#include <set>

#include "storage/footprint.h"

namespace opkiln::storage {

struct NamedModel {
  std::string name;
  Id model = 0, weights = 0;
};

struct OperatorType {
  std::string domain, op, type;
  auto operator<=>(const OperatorType&) const = default;
};

// Working it out takes time in proportion to the members' usage, and needs only a read. Applying it takes
// time in proportion to the members, and to the sums that change.
class MemberChange {
 public:
  // `product` is 0 for one that does not exist yet. A member that is replaced is in both lists.
  MemberChange(Database& db, Id product, std::vector<NamedModel> leaving, std::vector<NamedModel> joining);

  // The product's members, and the usage of those and of the joining models, must be as they were.
  void apply(Database& db, Id product) const;

  // What no member used before, and what none uses after.
  const std::set<OperatorType>& gained() const { return gained_; }
  const std::set<OperatorType>& lost() const { return lost_; }
  // By how many the product's sums grow.
  int64_t growth() const { return growth_; }
  const Footprint& stored() const { return stored_; }
  const Footprint& shipped() const { return shipped_; }

 private:
  struct SignatureSum {
    int64_t members = 0;
    std::string first_member;
  };
  struct FacetSum {
    int64_t members = 0, nodes = 0;
  };
  using SignatureKey = std::pair<Id, Id>;  // The signature, and the context.
  struct Tally;

  void sum_bytes(Database& db);
  void sum_facets(Database& db, Id product, const Tally& tally);
  void sum_signatures(Database& db, Id product, const Tally& tally);
  void find_first_members(Database& db, Id product, const std::set<std::string_view>& gone,
                          std::set<SignatureKey> open);

  std::vector<NamedModel> leaving_, joining_;
  Footprint stored_, shipped_;
  // The new values of those that change. One without members goes.
  std::map<SignatureKey, SignatureSum> signatures_;
  std::map<Id, FacetSum> facets_;
  std::set<OperatorType> gained_, lost_;
  int64_t growth_ = 0;
};

// Starts the time for which its files stay.
void note_leaving(Database& db, const NamedModel& member);

// One for each distinct row of the product's usage, and one for each question that those answer.
int64_t count_sums(Database& db, Id product);

struct Membership {
  Id product = 0;
  NamedModel member;
};

// A change that adds one member, worked out and applied in one go.
void attach(Database& db, const Membership& membership);

}  // namespace opkiln::storage
