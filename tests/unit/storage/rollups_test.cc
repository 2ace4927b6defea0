// After any history of changes, the rollups say what a walk over the members says.
#include "storage/rollups.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "storage/releases.h"
#include "storage/store.h"

namespace opkiln::storage {
namespace {

using Group = std::array<std::string, 5>;
using Counts = std::map<Group, std::pair<int64_t, int64_t>>;

class RollupsTest : public testing::TestWithParam<int> {
 protected:
  std::string pick(const Lines& choices) { return choices[random_() % choices.size()]; }

  // New, or analysed again.
  Id put_random_model(Database& db) {
    std::vector<NewUsage> usage(random_() % 5);
    for (NewUsage& row : usage) {
      row.types = {pick({"float", "double"}), pick({"float", "int64"})};
      row.record = {{pick({"ai.onnx", "com.microsoft"}), pick({"Add", "Mul"}), {1}, row.types}, 2};
    }
    const int number = random_() % 8, format = random_() % 2;
    return put_model(
        db, {{.digest = std::to_string(number), .size = number + 1, .format = format, .ships = format == 0},
             usage});
  }

  // Some files are shared, and some are also models.
  Id put_random_weights(Database& db) {
    Weights weights;
    for (const char* location : {"a.data", "b.data"}) {
      const int number = 6 + random_() % 4;
      if (random_() % 2 == 0)
        weights.push_back({location, std::to_string(number), number + 1, random_() % 3 == 0});
    }
    if (!find_weights(db, weights)) add_weights(db, weights);
    return find_weights(db, weights).value();
  }

  void change_something(Database& db) {
    const Id product = find_or_add_product(db, pick({"camera", "speech"})).id;
    std::vector<NamedModel> leaving, joining;
    for (const char* name : {"a", "b", "c", "d", "e", "f"}) {
      if (random_() % 3 != 0) continue;
      if (const auto old = find_member(db, product, name))
        leaving.push_back({name, old->model.id, old->weights_id});
      if (random_() % 4 != 0) joining.push_back({name, put_random_model(db), put_random_weights(db)});
    }
    std::shuffle(joining.begin(), joining.end(), random_);
    const int64_t before = count_sums(db, product);
    const MemberChange change(db, product, leaving, joining);
    change.apply(db, product);
    EXPECT_EQ(count_sums(db, product), before + change.growth());
    if (random_() % 10 == 0) {
      const std::string name = std::to_string(random_());
      add_release(db, {product}, {.name = name}, list_members(db, product), {}, {{"target", name, 100}});
    }
    EXPECT_TRUE(products_with_wrong_sums(db).empty());
    EXPECT_TRUE(products_with_wrong_footprints(db).empty());
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

Counts walk(Database& db, const UsageQuery& query) {
  Counts counts;
  for (const ProductRecord& product : list_products(db)) {
    for (const MemberRecord& member : list_members(db, product.id)) {
      std::map<Group, int64_t> nodes;
      for (const auto& [row, count, names] : model_usage(db, member.model.id)) {
        if (!query.op.empty() && row.op != query.op) continue;
        for (const std::string& type : std::set<std::string>{"", row.inputs[0], row.inputs[1]}) {
          if (!query.type.empty() && type != query.type) continue;
          nodes[{query.by_product || query.by_member ? product.name : "", query.by_member ? member.name : "",
                 query.by_operator ? row.domain : "", query.by_operator ? row.op : query.op, type}] += count;
        }
      }
      for (const auto& [group, count] : nodes)
        counts[group] = {counts[group].first + 1, counts[group].second + count};
    }
  }
  return counts;
}

void expect_right_counts(Database& db, const Ids& products) {
  for (int bits = 0; bits < 32; ++bits) {
    const UsageQuery query{
        products,        "", bits & 1 ? "Add" : "", bits & 2 ? "float" : "", (bits & 4) != 0, (bits & 8) != 0,
        (bits & 16) != 0};
    Counts counts;
    for (const UsageCount& row : count_usage(db, query)) {
      counts[{row.product, row.member, row.domain, row.op, row.type}] = {row.members, row.nodes};
    }
    EXPECT_EQ(counts, walk(db, query)) << bits;
  }
}

void expect_right_first_members(Database& db, Ids products) {
  using Found = std::tuple<Id, std::string, Signature>;
  std::set<Found> expected, found;
  std::set<std::pair<int, Signature>> seen;
  for (const Id product : products) {
    for (const MemberRecord& member : list_members(db, product)) {
      for (const UsageRecord& row : model_usage(db, member.model.id)) {
        if (seen.emplace(member.model.format, row.signature).second)
          expected.emplace(product, member.name, row.signature);
      }
    }
  }
  const std::vector<FirstUse> uses = first_uses(db, products);
  for (const FirstUse& use : uses) {
    const Id model = find_member(db, use.product, use.member).value().model.id;
    found.emplace(use.product, use.member, model_usage(db, model, {use.signature}).at(0).signature);
  }
  EXPECT_EQ(found, expected);
  // Many products are searched in another way.
  for (Id unknown = 100; unknown < 200; ++unknown) products.push_back(unknown);
  EXPECT_EQ(first_uses(db, products), uses);
}

TEST_P(RollupsTest, AgreeWithAWalk) {
  const TemporaryFolder folder(testing::TempDir());
  Store(folder.path()).catalog().write([&](Database& db) {
    const Ids products{find_or_add_product(db, "camera").id, find_or_add_product(db, "speech").id};
    for (int step = 0; step < 60 && !HasFailure(); ++step) {
      change_something(db);
      expect_right_counts(db, products);
      for (const Ids& chosen : {products, {products[0]}, {products[1]}})
        expect_right_first_members(db, chosen);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Seeds, RollupsTest, testing::Values(1, 2, 3));

}  // namespace
}  // namespace opkiln::storage
