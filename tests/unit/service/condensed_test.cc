#include <gtest/gtest.h>

#include "server/fleet/condensed.h"
#include "server/fleet/export_source.h"
#include "server/fleet/stored_usage.h"
#include "storage/store.h"
#include "tests/unit/service/synthetic_fleet.h"

namespace opkiln {
namespace {

TEST(Condensed, GivesTheConfigOfTheWholeMembers) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const TemporaryFolder folder(testing::TempDir());
    storage::Store(folder.path()).catalog().write([&](storage::Database& db) {
      SyntheticModels models(seed);
      std::vector<Usage> usages{analyze("a.config", "!globally_allowed_types;float\nai.onnx;14;Add,Relu\n"),
                                analyze("b.config", "!globally_allowed_types;double\nai.onnx;14;Add\n"),
                                analyze("c.config", "ai.onnx;14;Relu\n"), pin_usage("Mul:int8")};
      while (usages.size() < 16) usages.push_back(models.next(12));
      for (size_t i = 0; i < usages.size(); ++i) {
        const std::string name = std::to_string(i * (seed + 1) % 17);
        attach(db, {find_or_add_product(db, i % 3 ? "camera" : "speech").id,
                    {name, store_usage(db, name, 1, usages[i])}});
      }
      const auto products = list_products(db);
      for (const ort::ExportOptions& options : {ort::ExportOptions{}, {.stock = true}, {.no_types = true}}) {
        const Condensed condensed(db, products);
        EXPECT_EQ(
            write_config(*plan_export(condensed.load(db), options), *options.runtime, condensed.citations)
                .text,
            ort::export_config(load_members(db, products), options).text);
      }
    });
  }
}

TEST(Condensed, ARecentPlanServesOnlyWhereANewOneWouldBeEqual) {
  const TemporaryFolder folder(testing::TempDir());
  storage::Store(folder.path()).catalog().write([&](storage::Database& db) {
    std::mt19937 random(1);
    SyntheticModels models(1);
    std::vector<Usage> usages{analyze("a.config", "!globally_allowed_types;float\nai.onnx;14;Add\n"),
                              pin_usage("Mul:int8")};
    while (usages.size() < 6) usages.push_back(models.next(6));
    usages.back().warnings = {"a warning"};
    RecentPlans recent;
    for (int step = 0; step < 200 && !HasFailure(); ++step) {
      const storage::Id product = find_or_add_product(db, random() % 2 ? "camera" : "speech").id;
      const std::string name = std::to_string(random() % 12), digest = std::to_string(random() % 8);
      const auto known = find_model(db, digest);
      const bool analyses = !known || random() % 10 == 0;
      const storage::Id model =
          analyses ? store_usage(db, digest, 1, usages[random() % usages.size()]) : known->id;
      std::vector<storage::NamedModel> leaving;
      if (const auto old = find_member(db, product, name)) leaving.push_back({name, old->model.id});
      storage::MemberChange(db, product, leaving, {{name, model}}).apply(db, product);

      v1::ExportOptions options;
      options.set_stock(random() % 4 == 0);
      EXPECT_EQ(ExportSource(db, list_products(db), options, &recent).config().DebugString(),
                ExportSource(db, list_products(db), options).config().DebugString());
    }
  });
}

}  // namespace
}  // namespace opkiln
