#include "tests/unit/analysis/helpers.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln {
namespace {

using namespace writer;
using ort::Optimization;

std::string one_node(std::string_view op, ElementType type, int opset = 17) {
  return onnx_file(node(op, "x x", "y") + input("x", type), opset);
}

std::string typed(std::string_view op, std::string_view names) {
  return concat(op, R"({"inputs": {"0": [)", names, "]}}");
}

std::string gaps(std::string_view config, const std::string& file) {
  std::vector<std::string> reasons;
  for (const ort::Gap& gap : ort::uncovered(config, members({file}), {.optimization = Optimization::kNone})) {
    reasons.push_back(concat(gap.member, " ", joined(gap.node_names), " [", gap.type, "] ", gap.reason));
  }
  return join(reasons, "; ");
}

TEST(Export, AddsTheRegistrationThatHostsAKernelAndSaysWhy) {
  const auto unsigned_product = members({one_node("MatMul", kUint32)});
  EXPECT_EQ(ort::export_config(unsigned_product).text,
            concat("# Written by opkiln for ONNX Runtime 1.26 from:\n#   p/m0\n"
                   "# Listed or widened because a kernel in use is registered under that operator or "
                   "type:\n#   MatMul\n"
                   "ai.onnx;13;",
                   typed("MatMul", R"("int32_t", "uint32_t")"), "\n"));
  EXPECT_FALSE(mentions(ort::export_config(unsigned_product, {.stock = true}).text, "\"int32_t"));
  EXPECT_EQ(config_of({"com.microsoft;1;TransposeMatMul"}), "com.microsoft;1;FusedMatMul,TransposeMatMul\n");
}

TEST(Export, WidensALenderOnlyWhereItIsListed) {
  const std::string softmax = "ai.onnx;13;" + typed("Softmax", R"("double")");
  EXPECT_FALSE(mentions(config_of({softmax}), "Transpose"));
  const std::string transpose = "ai.onnx;13;" + typed("Transpose", R"("bool")");
  EXPECT_TRUE(mentions(config_of({softmax, transpose}), typed("Transpose", R"("bool", "double")")));
  EXPECT_TRUE(
      mentions(config_of({"ai.onnx;13;Hardmax", transpose}), typed("Transpose", R"("bool", "float")")));
}

TEST(Export, LeavesAnOperatorBareForATypeWithoutAName) {
  const ort::Export exported = ort::export_config(members({one_node("Concat", kComplex64)}));
  EXPECT_EQ(without_comments(exported.text), "ai.onnx;13;Concat\n");
  EXPECT_TRUE(mentions(joined(exported.warnings), "m0: ONNX Runtime has no name for complex64"));
}

TEST(Export, ListsFloatForAFloat16NodeThatRunsBetweenCasts) {
  EXPECT_EQ(without_comments(ort::export_header(members({one_node("Sub", kFloat16)}),
                                                {.architectures = ort::Architecture::kX86})
                                 .text),
            "ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Cast, Input, 0, MLFloat16, float);\n"
            "ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Cast, Output, 0, MLFloat16, float);\n"
            "ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Sub, Input, 0, float);\n");
}

TEST(Export, KeepsNamesOutOfItsSyntax) {
  auto hostile = members({onnx_file(node("A,B\nai.onnx;1;C", "x", "y") + input("x"))});
  hostile[0].name = "caf\xC3\xA9\nai.onnx;1;Abs @@insertion_point_end(allowed_types)@@\\";
  const ort::Export config = ort::export_config(hostile);
  EXPECT_EQ(without_comments(config.text), "");
  EXPECT_TRUE(mentions(joined(config.warnings), "a config cannot name the operator"));
  EXPECT_TRUE(mentions(ort::export_header(hostile).text,
                       R"(caf\xc3\xa9\x0aai.onnx;1;Abs @\x40insertion_point_end(allowed_types)@\x40\x5c)"));
}

TEST(GlobalTypes, ReplaceAllOtherListsAndSpareWhatIsKeptRegardless) {
  const std::vector files{one_node("Add", kInt64), one_node("Reshape", kDouble), one_node("Sub", kFloat)};
  EXPECT_EQ(config_of(files, {.global_types = kFloat}),
            "!globally_allowed_types;float\nai.onnx;14;Add,Reshape,Sub\n");
  EXPECT_EQ(config_of(files, {.no_types = true}), "ai.onnx;14;Add,Reshape,Sub\n");
  EXPECT_EQ(without_comments(ort::export_header(members(files), {.global_types = kFloat | kBool}).text),
            "ORT_SPECIFY_OP_KERNEL_GLOBAL_ALLOWED_TYPES(bool, float);\n");
}

TEST(GlobalTypes, AreRefusedIfTheyBreakAMember) {
  const auto with_float = [](const std::string& file) {
    return refusal(
        [&file] {
          config_of({one_node("Sub", kFloat), file}, {.global_types = kFloat});
        },
        Error::Kind::kPrecondition);
  };
  EXPECT_EQ(with_float(one_node("Add", kDouble)),
            "the globally allowed types lack double: m1 needs double, first for node 'y' (Add-14 on double)");
  EXPECT_TRUE(mentions(with_float(one_node("GreaterOrEqual", kInt64)), "m1 needs int64_t"));
  EXPECT_TRUE(mentions(with_float(one_node("Add", kFloat16)), "m1 needs MLFloat16"));
  EXPECT_TRUE(mentions(with_float("!globally_allowed_types;int8_t"), "m1 needs int8_t"));
  EXPECT_TRUE(mentions(refusal([] { config_of({}, {.global_types = kInt4}); }), "Int4x2"));
}

TEST(GlobalTypes, WarnOfRegistrationsWithCompoundNames) {
  const auto dropout = members({"ai.onnx;13;Dropout\nai.onnx;10;Dropout"});
  EXPECT_EQ(joined(ort::export_config(dropout, {.global_types = kFloat}).warnings),
            "m0: globally allowed types drop the registration of Dropout-13; use types for single operators");
}

TEST(Markers, EncloseTheHeaderInTheFilesOwnLineEndings) {
  const std::string begin = "a\r\n// @@insertion_point_begin(allowed_types)@@\r\n";
  const std::string end = "  // @@insertion_point_end(allowed_types)@@\r\nz";
  EXPECT_EQ(ort::replace_between_markers(concat(begin, "old\r\n", end), "x\ny\n"),
            concat(begin, "x\r\ny\r\n", end));
  EXPECT_EQ(ort::replace_between_markers(begin + end, ""), begin + end);
  for (const std::string& file : {begin, end + begin, concat(begin, begin, end)}) {
    EXPECT_TRUE(mentions(refusal([&file] { ort::replace_between_markers(file, ""); }), "must"));
  }
}

TEST(Needed, SaysWhy) {
  using Reason = ort::Need::Reason;
  const auto product = members({one_node("Add", kFloat), "ai.onnx;13;Erf,Abs"});
  EXPECT_EQ(ort::needed(product, "Add", "float").explanation, "Add for float is used by m0.");
  EXPECT_EQ(ort::needed(product, "Add", "int64").reason, Reason::kAlwaysKept);
  EXPECT_EQ(ort::needed(product, "Add", "double").reason, Reason::kTypeUnused);
  EXPECT_EQ(ort::needed(product, "Erf", "double").reason, Reason::kUntracked);
  EXPECT_EQ(ort::needed(product, "Abs", "double").reason, Reason::kUntracked);
  EXPECT_EQ(ort::needed(product, "Mul", "int64_t").reason, Reason::kOperatorUnused);
  EXPECT_EQ(ort::needed(product, "Erf", "double", {.global_types = kFloat}).reason, Reason::kGlobalList);
  EXPECT_TRUE(
      mentions(refusal([&] { ort::needed(product, "OneHot", "float"); }), "indices, values and depth"));
}

TEST(Uncovered, NamesWhatABuildFromTheConfigLacks) {
  const std::string sub = "ai.onnx;17;" + typed("Sub", R"("float")");
  EXPECT_EQ(gaps(sub, one_node("Sub", kFloat)), "");
  EXPECT_EQ(gaps(sub, one_node("Sub", kInt64)), "");
  EXPECT_EQ(gaps(sub, one_node("Sub", kDouble)),
            "m0 y [double] input 0 of Sub is limited to float, without double");
  EXPECT_EQ(gaps(sub, one_node("Sub", kFloat, 13)), "m0 y [] Sub is not listed for version 13");
  EXPECT_EQ(
      gaps(sub, one_node("Sub", kFloat16)),
      "m0 y [float16] input 0 of Sub is limited to float, without float16, and the node needs it on aarch64; "
      "m0 y [] Cast is not listed, and ONNX Runtime runs it in the node's place");
  EXPECT_EQ(gaps(sub, one_node("Sub", kBfloat16)),
            "m0 y [bfloat16] ONNX Runtime 1.26 has no CPU kernel for it");
  EXPECT_EQ(gaps("ai.onnx;14;HardSigmoid,Mul", onnx_file(node("HardSwish", "x", "y") + input("x"))), "");
  EXPECT_EQ(gaps("!globally_allowed_types;float\nai.onnx;14;Sub", one_node("Sub", kDouble)),
            "m0 y [double] the globally allowed types are float, without double");
}

}  // namespace
}  // namespace opkiln
