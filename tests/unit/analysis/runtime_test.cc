#include "server/ort/runtime.h"

#include "server/ort/derivation.h"
#include "server/ort/optimizer_rules.h"
#include "tests/unit/analysis/helpers.h"

namespace opkiln::ort {
namespace {

TEST(Runtime, NoMinorVersionIsMissing) {
  int minor = 17;
  for (const Runtime& runtime : Runtime::all()) EXPECT_EQ(runtime.version(), concat("1.", minor++));
  EXPECT_GT(minor, 32);
}

TEST(Runtime, EachOptimizerHasARuleOrIsKnownToAddNothing) {
  std::set<std::string_view> real, named;
  for (const Runtime& runtime : Runtime::all()) {
    for (const auto& [name, cpus] : runtime.optimizers()) real.insert(name);
  }
  for (const std::string_view name : pieces(rules::kAddingNothing, ' ')) named.insert(name);
  for (const Rule& rule : rules::kAll) {
    for (const std::string_view name : pieces(rule.optimizers, ' ')) named.insert(name);
  }
  for (const std::string_view name : real) EXPECT_TRUE(named.contains(name)) << name << " needs a rule";
  for (const std::string_view name : named) EXPECT_TRUE(real.contains(name)) << "no version has " << name;
}

TEST(Runtime, ARowGivesTheSameAgainAndOnlyForItsOwnVersionAndTypes) {
  const auto operators = [](std::string_view runtime, ElementType type) {
    const UsageRow row{"ai.onnx", "ReduceL2", 18, {type}, {type}, {}, Origin::kNode, 1, {}, 18};
    std::set<std::string> names;
    for (const UsageRow& derived :
         derived_from(runtime_named(runtime), kAllArchitectures, MemberFormat::kOnnx, row))
      names.insert(derived.op);
    return names;
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(operators("1.19", kDouble).contains("ReduceSum"));
    EXPECT_FALSE(operators("1.19", kFloat).contains("ReduceSum"));
    EXPECT_FALSE(operators("1.26", kDouble).contains("ReduceSum"));
  }
}

TEST(ValueType, ReadsWhatItWrites) {
  for (const char* text : {"", "*", "float", "sparse(int8)", "seq(*)", "map(string,seq(float))",
                           "optional(seq(map(int64,float)))", "opaque(com.example,Thing)"}) {
    EXPECT_EQ(ValueType::parse(text).text(), text);
  }
  EXPECT_EQ(ValueType::parse("optional(seq(int64))").held(), kInt64);
  EXPECT_NE(ValueType::parse("seq(float)"), ValueType::parse("seq(double)"));
  EXPECT_TRUE(ValueType::parse("seq(float").is_any());
}

}  // namespace
}  // namespace opkiln::ort
