#include "server/libraries/selection.h"

#include <gmock/gmock.h>

#include "server/libraries/recipe.h"

namespace opkiln {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Members = std::vector<MemberUsage>;

UsageRow row(const char* op, std::vector<ValueType> inputs, std::vector<ValueType> outputs = {},
             FeatureSet features = {}) {
  return {"ai.onnx", op, 13, std::move(inputs), std::move(outputs), features};
}

Members model(std::vector<UsageRow> rows, MemberFormat format = MemberFormat::kOnnx) {
  return {{.name = "m", .usage = {format, std::move(rows)}}};
}

auto lacks(const char* reason) { return ElementsAre(Field(&Miss::reason, reason)); }

TEST(Selection, HoldsThePairsInUseAndNotTheirCrossProduct) {
  const Selection library =
      select(model({row("Cast", {kFloat}, {kInt8}), row("Cast", {kDouble}, {kUint16})}));
  EXPECT_THAT(misses(library, model({row("Cast", {kDouble}, {kUint16})})), IsEmpty());
  EXPECT_THAT(misses(library, model({row("Cast", {kInt64}, {kInt32})})), IsEmpty());
  EXPECT_THAT(misses(library, model({row("Cast", {kDouble}, {kInt8})})),
              lacks("no kernel for Cast with double, int8"));
}

TEST(Selection, MissesNameWhatIsLacking) {
  const Selection library = select(model({row("Conv", {kFloat}, {}, Feature::kUngrouped)}));
  EXPECT_THAT(misses(library, model({row("Conv", {kFloat}, {}, Feature::kGrouped)})),
              lacks("no kernel for Conv with the feature 'grouped'"));
  EXPECT_THAT(misses(library, model({row("Relu", {kFloat})})), lacks("no kernel for Relu with float"));
  EXPECT_THAT(misses(library, model({}, MemberFormat::kOrt)), lacks("no reader for .ort files"));
  UsageRow future = row("Conv", {kFloat});
  future.version = 99;
  EXPECT_THAT(misses(library, model({future})), lacks("no kernel for Conv of opset 99"));
}

TEST(Selection, AnUnknownTypeWidensWhateverTheGlobalListSays) {
  const Members unknown = model({row("Relu", {kAnyType})});
  EXPECT_EQ(select(unknown, kFloat).kernels.at("Relu"), select_all().kernels.at("Relu"));
  EXPECT_THAT(misses(select(model({row("Relu", {kFloat})})), unknown),
              lacks("no kernel for Relu with an unknown type"));
}

TEST(Selection, AConfigsBareOperatorGetsTheTypesOfItsOpsetThatItsListAllows) {
  Members config = model({row("Clip", {})}, MemberFormat::kConfig);
  config[0].usage.rows[0].origin = Origin::kConfig;
  config[0].usage.global_types = kFloat | kUint8;
  EXPECT_EQ(select(config).kernels.at("Clip").types[0], kFloat | kUint8 | kIndexes);
  config[0].usage.rows[0].version = 11;
  EXPECT_EQ(select(config).kernels.at("Clip").types[0], TypeSet(kFloat));
}

TEST(Selection, SurvivesStorage) {
  for (const Selection& selection : {select_all(), select(model({row("Cast", {kFloat}, {kInt8})}))}) {
    EXPECT_EQ(parse_selection(serialize(selection)), selection);
  }
}

TEST(Selection, NoTextOfAModelReachesTheHeader) {
  const std::string header = selection_header(
      select(model({row("Relu", {ValueType::parse("opaque(float) evil()")}), row("evil", {})})));
  EXPECT_THAT(header, HasSubstr("OPKILN_KEEP(Relu)"));
  EXPECT_THAT(header, Not(HasSubstr("evil")));
}

TEST(Recipe, ANewKernelChangesNoOtherSlice) {
  const Target target = built_in_targets().front();
  const Files before = recipe(select(model({row("Relu", {kFloat})})), target, {});
  const Files after = recipe(select(model({row("Relu", {kFloat}), row("Add", {kDouble})})), target, {});
  const std::string slice = "slices/ops/elementwise/activations.cc/opkiln_selection.h";
  EXPECT_EQ(before.at(slice), after.at(slice));
  EXPECT_THAT(before.at(target.name + ".steps"), Not(HasSubstr("arithmetic")));
  EXPECT_THAT(after.at(target.name + ".steps"), HasSubstr("arithmetic"));
}

}  // namespace
}  // namespace opkiln
