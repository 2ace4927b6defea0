#include "storage/membership.h"

#include <unordered_map>
#include <unordered_set>

namespace opkiln::storage {
namespace {

struct UsedSignature {
  Id signature = 0, context = 0;
  int64_t nodes = 0;
};

std::vector<UsedSignature> signatures_of(Database& db, Id model) {
  return db.rows<UsedSignature>(
      "SELECT signature, context, nodes FROM models JOIN model_usage ON model = id WHERE id = ?", model);
}

// The members that take a model, or a signature, away or bring it.
struct Movement {
  int64_t leaving = 0, joining = 0;
  std::string_view first_joining;

  void add(const Movement& other) {
    if (other.joining > 0 && (joining == 0 || other.first_joining < first_joining))
      first_joining = other.first_joining;
    leaving += other.leaving;
    joining += other.joining;
  }
};

}  // namespace

// The differences that the members make.
struct MemberChange::Tally {
  void add_model(Database& db, Id model, const Movement& movement) {
    std::unordered_map<Id, int64_t> nodes;  // By facet.
    for (const UsedSignature& used : signatures_of(db, model)) {
      signatures[{used.signature, used.context}].add(movement);
      const auto [known, is_new] = facets_by_signature.try_emplace(used.signature);
      if (is_new)
        known->second = db.rows<Id>("SELECT facet FROM signature_facets WHERE signature = ?", used.signature);
      for (const Id facet : known->second) nodes[facet] += used.nodes;
    }
    const int64_t members = movement.joining - movement.leaving;
    for (const auto& [facet, count] : nodes) {
      FacetSum& sum = facets[facet];
      sum = {sum.members + members, sum.nodes + members * count};
    }
  }

  std::map<SignatureKey, Movement> signatures;
  std::unordered_map<Id, FacetSum> facets;
  std::unordered_map<Id, Ids> facets_by_signature;
};

MemberChange::MemberChange(Database& db, Id product, std::vector<NamedModel> leaving,
                           std::vector<NamedModel> joining)
    : leaving_(std::move(leaving)),
      joining_(std::move(joining)),
      stored_(db, product, Measure::kStored),
      shipped_(db, product, Measure::kShipped) {
  std::map<Id, Movement> models;
  for (const NamedModel& member : leaving_) models[member.model].add({.leaving = 1});
  for (const NamedModel& member : joining_)
    models[member.model].add({.joining = 1, .first_joining = member.name});
  Tally tally;
  for (const auto& [model, movement] : models) tally.add_model(db, model, movement);
  sum_facets(db, product, tally);
  sum_signatures(db, product, tally);
  sum_bytes(db);
}

void MemberChange::sum_bytes(Database& db) {
  for (const auto& [members, count] :
       {std::pair(&leaving_, &Footprint::remove), {&joining_, &Footprint::add}}) {
    for (const NamedModel& member : *members) {
      const ModelRecord model = model_with_id(db, member.model);
      const Weights weights = weights_with_id(db, member.weights);
      for (Footprint* footprint : {&stored_, &shipped_})
        (footprint->*count)(db, files_of(model, weights, footprint->measure()));
    }
  }
}

void MemberChange::sum_facets(Database& db, Id product, const Tally& tally) {
  for (const auto& [facet, difference] : tally.facets) {
    if (difference.members == 0 && difference.nodes == 0) continue;
    const FacetSum before =
        db.row<FacetSum>("SELECT members, nodes FROM product_facets WHERE product = ? AND facet = ?", product,
                         facet)
            .value_or(FacetSum());
    const FacetSum& after =
        facets_[facet] = {before.members + difference.members, before.nodes + difference.nodes};
    if ((before.members > 0) == (after.members > 0)) continue;
    growth_ += after.members > 0 ? 1 : -1;
    const auto named = db.row<OperatorType>(
        "SELECT domain, op, type FROM facets WHERE id = ? AND '' NOT IN (domain, op, type)", facet);
    if (named) (after.members > 0 ? gained_ : lost_).insert(*named);
  }
}

void MemberChange::sum_signatures(Database& db, Id product, const Tally& tally) {
  std::set<std::string_view> gone;
  for (const NamedModel& member : leaving_) gone.insert(member.name);
  std::set<SignatureKey> open;  // Those whose first member goes, where one that stays may be the next.
  for (const auto& [key, movement] : tally.signatures) {
    const SignatureSum before = db.row<SignatureSum>(R"(
        SELECT members, first_member FROM product_signatures WHERE (product, signature, context) = (?, ?, ?))",
                                                     product, key.first, key.second)
                                    .value_or(SignatureSum());
    SignatureSum after{before.members - movement.leaving + movement.joining,
                       std::string(movement.first_joining)};
    const bool newcomer_leads = movement.joining > 0 && movement.first_joining <= before.first_member;
    if (before.members > movement.leaving && !newcomer_leads) {
      if (gone.contains(before.first_member)) {
        open.insert(key);
      } else {
        after.first_member = before.first_member;
      }
    }
    if (after.members == before.members && after.first_member == before.first_member) continue;
    growth_ += (after.members > 0) - (before.members > 0);
    signatures_[key] = std::move(after);
  }
  if (!open.empty()) find_first_members(db, product, gone, std::move(open));
}

// Walks the members that stay, by name, until one has been seen with each of the open signatures.
void MemberChange::find_first_members(Database& db, Id product, const std::set<std::string_view>& gone,
                                      std::set<SignatureKey> open) {
  std::unordered_set<Id> seen;
  for (std::string last(*gone.begin()); !open.empty();) {
    const auto next = db.row<NamedModel>(
        "SELECT name, model, weights FROM members WHERE product = ? AND name > ? ORDER BY name LIMIT 1",
        product, last);
    if (!next) return;
    last = next->name;
    if (gone.contains(last) || !seen.insert(next->model).second) continue;
    for (const UsedSignature& used : signatures_of(db, next->model)) {
      if (open.erase({used.signature, used.context}) == 0) continue;
      std::string& first = signatures_.at({used.signature, used.context}).first_member;
      if (first.empty() || last < first) first = last;
    }
  }
}

void MemberChange::apply(Database& db, Id product) const {
  for (const NamedModel& member : leaving_) {
    db.run("DELETE FROM members WHERE product = ? AND name = ?", product, member.name);
    note_leaving(db, member);
  }
  for (const auto& [name, model, weights] : joining_)
    db.run("INSERT INTO members VALUES (?, ?, ?, nullif(?, 0))", product, name, model, weights);
  stored_.apply(db, product);
  shipped_.apply(db, product);
  for (const auto& [facet, sum] : facets_) {
    if (sum.members > 0) {
      db.run(R"(INSERT INTO product_facets VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT DO UPDATE SET members = ?3, nodes = ?4)",
             product, facet, sum.members, sum.nodes);
    } else {
      db.run("DELETE FROM product_facets WHERE product = ? AND facet = ?", product, facet);
    }
  }
  for (const auto& [key, sum] : signatures_) {
    if (sum.members > 0) {
      db.run(R"(INSERT INTO product_signatures VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT DO UPDATE SET members = ?4, first_member = ?5)",
             product, key.first, key.second, sum.members, sum.first_member);
    } else {
      db.run("DELETE FROM product_signatures WHERE (product, signature, context) = (?, ?, ?)", product,
             key.first, key.second);
    }
  }
}

void note_leaving(Database& db, const NamedModel& member) {
  db.run("UPDATE models SET last_member_at = unixepoch() WHERE id = ?", member.model);
  db.run("UPDATE weights SET last_member_at = unixepoch() WHERE id = ?", member.weights);
}

int64_t count_sums(Database& db, Id product) {
  return db
      .row<int64_t>(R"(SELECT (SELECT count(*) FROM product_signatures WHERE product = ?1)
                                 + (SELECT count(*) FROM product_facets WHERE product = ?1))",
                    product)
      .value();
}

void attach(Database& db, const Membership& membership) {
  MemberChange(db, membership.product, {}, {membership.member}).apply(db, membership.product);
}

}  // namespace opkiln::storage
