#include "server/fleet/member_edit.h"

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/intake.h"
#include "server/fleet/member_files.h"
#include "server/fleet/names.h"
#include "server/fleet/product_edit.h"
#include "server/fleet/quotas.h"
#include "storage/membership.h"
#include "storage/properties.h"
#include "support/text.h"

namespace opkiln {
namespace {

// These two bound the write. A real product has a few thousand sums, however many members it has.
constexpr int kMaxChangedMembers = 10'000;
constexpr int64_t kMaxSums = 60'000;

// A plan goes stale only if a release, a setting or a new analysis comes between its read and its write.
constexpr int kPlansBeforeWriting = 3;

// One that does not exist has the id 0.
storage::ProductRecord product_or_blank(Database& db, const std::string& name) {
  return find_product(db, name).value_or(storage::ProductRecord{.name = name});
}

storage::MemberRecord member_named(Database& db, storage::Id product, const std::string& name) {
  if (auto member = find_member(db, product, name)) return *member;
  std::vector<std::string> known;
  for (const storage::MemberRecord& member : list_members(db, product)) known.push_back(member.name);
  refuse_unknown("member", name, known);
}

std::vector<storage::NamedModel> named_models(const std::vector<storage::MemberRecord>& members) {
  std::vector<storage::NamedModel> named;
  named.reserve(members.size());
  for (const storage::MemberRecord& member : members)
    named.push_back({member.name, member.model.id, member.weights_id});
  return named;
}

void list(const std::set<storage::OperatorType>& types,
          google::protobuf::RepeatedPtrField<v1::OperatorType>& field) {
  for (const storage::OperatorType& used : types) {
    v1::OperatorType& entry = *field.Add();
    entry.set_domain(used.domain);
    entry.set_op(used.op);
    entry.set_type(used.type);
  }
}

}  // namespace

struct MemberEdit::Difference {
  storage::ProductRecord product;
  std::vector<storage::MemberRecord> leaving, joining;
  v1::Change change;
};

struct MemberEdit::Plan {
  bool is_current(Database& db) const {
    const storage::ProductRecord now = product_or_blank(db, product.name);
    return now.id == product.id && now.revision == product.revision && usage_generation(db) == generation;
  }

  void apply(Database& db) const {
    const storage::Id id = find_or_add_product(db, product.name).id;
    members.apply(db, id);
    add_history(db, id, response.change().revision(), history);
  }

  storage::ProductRecord product;
  std::string generation;
  storage::MemberChange members;
  v1::ChangeResponse response;
  std::string history;
};

MemberEdit::MemberEdit(storage::Catalog& catalog, const Caller& caller, WritePermit permit, Wish wish,
                       std::optional<int64_t> quota)
    : catalog_(catalog), caller_(caller), permit_(std::move(permit)), wish_(std::move(wish)), quota_(quota) {
  check_identifier("product", permit_.product());
  check_attribution(wish_.attribution);
  catalog.read(caller.gone(), [&](Database& db) {
    const Difference difference = compare(db);
    if (!quota_) return;
    storage::Footprint stored(db, difference.product.id, storage::Measure::kStored);
    for (const storage::MemberRecord& member : difference.leaving)
      stored.remove(db, files_of(member.model, member.weights, stored.measure()));
    for (const storage::MemberRecord& member : difference.joining)
      stored.add(db, files_of(member.model, member.weights, stored.measure()));
    check_quota(permit_.product(), stored, quota_);
  });
}

MemberEdit::Difference MemberEdit::compare(Database& db) const {
  Difference difference{wish_.put.empty() ? product_named(db, caller_, permit_.product())
                                          : product_or_blank(db, permit_.product())};
  const storage::Id product = difference.product.id;
  const auto note = [&](const char* action, const storage::MemberRecord& member) {
    *difference.change.add_items() = describe_change(action, member);
    if (difference.change.items_size() <= kMaxChangedMembers) return;
    refuse(Error::Kind::kOverLimit, "one call can add, replace or remove at most {} members; split it",
           with_commas(kMaxChangedMembers));
  };
  std::set<std::string> settled;
  for (const v1::Member& member : wish_.put) {
    if (!settled.insert(member.name()).second) continue;
    const auto old = find_member(db, product, member.name());
    storage::MemberRecord wanted = member_record(db, member);
    if (old && have_same_files(*old, wanted)) continue;
    if (old) difference.leaving.push_back(*old);
    note(old ? "replace" : "add", difference.joining.emplace_back(std::move(wanted)));
  }
  const auto remove = [&](const storage::MemberRecord& member) {
    if (!settled.insert(member.name).second) return;
    difference.leaving.push_back(member);
    note("remove", member);
  };
  for (const std::string& name : wish_.remove) remove(member_named(db, product, name));
  if (wish_.remove_other_files) {
    for (const storage::MemberRecord& member : list_members(db, product)) {
      if (!member.name.starts_with(kPinPrefix)) remove(member);
    }
  }
  // Without a change it may be the repeat of a call that took effect.
  if (const int64_t revision = difference.product.revision;
      wish_.expected_revision.value_or(revision) != revision && !difference.change.items().empty()) {
    refuse(Error::Kind::kPrecondition, "{} is at revision {}, not at {}; it has changed meanwhile",
           permit_.product(), revision, *wish_.expected_revision);
  }
  return difference;
}

MemberEdit::Plan MemberEdit::make_plan(Database& db) const {
  Difference difference = compare(db);
  const storage::ProductRecord& product = difference.product;
  Plan plan{product,
            usage_generation(db),
            {db, product.id, named_models(difference.leaving), named_models(difference.joining)}};
  check_quota(product.name, plan.members.stored(), quota_);
  if (plan.members.growth() > 0 && count_sums(db, product.id) + plan.members.growth() > kMaxSums) {
    refuse(Error::Kind::kOverLimit,
           "{} would be over the limit of {} distinct combinations of operator, version and types",
           product.name, with_commas(kMaxSums));
  }
  if (difference.change.items().empty()) return plan;
  *difference.change.mutable_attribution() = wish_.attribution;
  difference.change.set_identity(permit_.identity());
  stamp(difference.change, product);
  plan.history = to_json(difference.change);
  *plan.response.mutable_change() = std::move(difference.change);
  if (const int64_t bytes = plan.members.shipped().bytes();
      product.models_budget != 0 && bytes > product.models_budget)
    plan.response.add_warnings(over_models_budget(product, bytes) + ", so it cannot be released");
  list(plan.members.gained(), *plan.response.mutable_added());
  list(plan.members.lost(), *plan.response.mutable_removed());
  return plan;
}

v1::ChangeResponse MemberEdit::commit(KeyedLocks& products) const {
  const KeyedLocks::Lock lock(products, permit_.product());
  for (int attempt = 0; attempt < kPlansBeforeWriting; ++attempt) {
    Plan plan = catalog_.read(caller_.gone(), [&](Database& db) { return make_plan(db); });
    const auto apply_if_current = [&](Database& db) {
      caller_.check_present();
      const bool is_current = plan.is_current(db);
      if (is_current) plan.apply(db);
      return is_current;
    };
    if (!plan.response.has_change() || catalog_.write(apply_if_current)) return std::move(plan.response);
  }
  return catalog_.write([&](Database& db) {
    Plan plan = make_plan(db);
    if (plan.response.has_change()) plan.apply(db);
    return std::move(plan.response);
  });
}

}  // namespace opkiln
