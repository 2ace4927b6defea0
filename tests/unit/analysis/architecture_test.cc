#include "server/ort/derivation.h"
#include "server/ort/loading.h"
#include "tests/unit/analysis/helpers.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln::ort {
namespace {

using namespace writer;
using enum Architecture;

std::string convolution(ElementType type) {
  return onnx_file(node("Conv", "x w", "a") + node("Abs", "a", "y") + input("x", type) + input("w", type));
}

std::string config_for(const std::string& file, std::string_view version, Architectures architectures) {
  return config_of({file}, {.runtime = &runtime_named(version), .architectures = architectures});
}

TEST(Architectures, AreReadAsPeopleWriteThem) {
  const auto parse = [](const std::vector<std::string>& names) { return parse_architectures(names); };
  EXPECT_EQ(parse({"ARM64"}), Architectures(kArm));
  EXPECT_EQ(parse({" x86_64,"}), Architectures(kX86));
  for (const char* all : {"", "all", "amd64, aarch64"}) EXPECT_EQ(parse({all}), kAllArchitectures);
  EXPECT_TRUE(mentions(refusal([&] { parse({"riscv"}); }), "'riscv'; the known ones are x86-64, aarch64"));
}

TEST(Architectures, EachHasItsOwnLayoutForConvolutions) {
  const std::string half = convolution(kFloat16), plain = convolution(kFloat);
  EXPECT_TRUE(mentions(config_for(half, "1.17", kArm), "NhwcFusedConv"));
  EXPECT_FALSE(mentions(config_for(half, "1.32", kX86), "Nhwc"));
  EXPECT_FALSE(mentions(config_for(half, "1.32", kX86), "Transpose"));
  EXPECT_EQ(config_for(plain, "1.26", kArm), config_of({plain}, {.stock = true}));
  for (const char* part : {"NhwcFusedConv", "Transpose", "com.microsoft.nchwc"})
    EXPECT_TRUE(mentions(config_for(plain, "1.27", kAllArchitectures), part));
}

TEST(Architectures, APoolKeepsTheVersionThatTheOptimizerGivesIt) {
  const std::string pool = onnx_file(node("AveragePool", "x", "y") + input("x", kFloat16), 19);
  EXPECT_TRUE(mentions(config_for(pool, "1.32", kArm), "com.ms.internal.nhwc;11;AveragePool"));
}

TEST(Architectures, ARowSaysWhichNeedIt) {
  std::set<std::string> rows;
  for (const auto& [row, only_on] :
       needed_rows(runtime_named("1.32"), kAllArchitectures, analyze("file", convolution(kFloat16)))) {
    rows.insert(concat(qualified_name(row.domain, row.op), " ", row.inputs[0].text(), " ",
                       joined(names_of(only_on))));
  }
  for (const char* row :
       {"Conv float16 aarch64", "Conv float ", "com.microsoft:NhwcFusedConv float16 aarch64",
        "com.microsoft.nchwc:Conv float x86-64"}) {
    EXPECT_TRUE(rows.contains(row)) << row << " is not in " << join(rows, "; ");
  }
}

TEST(Architectures, AFileFromArmLoadsOnlyThere) {
  const UsageRow gemm{"ai.onnx", "Gemm", 13, {kFloat16, kFloat16}, {kFloat16}};
  const MemberUsage member[] = {{.name = "m", .usage = {.format = MemberFormat::kOrt, .rows = {gemm}}}};
  ExportOptions options{.runtime = &runtime_named("1.32"), .is_pinned = true};
  EXPECT_EQ(joined(export_config(member, options).warnings),
            "m: ONNX Runtime 1.32 runs Gemm-13 on float16 only on aarch64 CPUs with float16 arithmetic");
  options.architectures = kX86;
  EXPECT_TRUE(mentions(refusal([&] { export_config(member, options); }, Error::Kind::kPrecondition),
                       "has no CPU kernel in ONNX Runtime 1.32 on x86-64"));
}

TEST(Architectures, AGapNamesItsDomainAndWhereItOpens) {
  const std::string file = convolution(kFloat);
  const std::vector<Gap> gaps = uncovered(config_for(file, "1.26", kArm), members({file}));
  EXPECT_TRUE(std::ranges::count(gaps,
                                 "com.microsoft.nchwc:Conv is not listed, and ONNX Runtime's optimisers can "
                                 "introduce it on x86-64",
                                 &Gap::reason));
  EXPECT_TRUE(uncovered(config_for(file, "1.26", kArm), members({file}), {.architectures = kArm}).empty());
}

TEST(Export, SaysThatItDropsAGlobalList) {
  const std::string listed = "!globally_allowed_types;float\nai.onnx;13;Abs";
  EXPECT_TRUE(export_config(members({listed})).warnings.empty());
  EXPECT_TRUE(mentions(joined(export_config(members({listed, convolution(kFloat)})).warnings),
                       "m0: its list of globally allowed types is dropped"));
}

}  // namespace
}  // namespace opkiln::ort
