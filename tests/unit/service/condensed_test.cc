#include <gtest/gtest.h>

#include "server/fleet/stored_usage.h"
#include "server/ort/export.h"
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
        EXPECT_EQ(ort::export_config(load_condensed(db, products), options).text,
                  ort::export_config(load_members(db, products), options).text);
      }
    });
  }
}

}  // namespace
}  // namespace opkiln
