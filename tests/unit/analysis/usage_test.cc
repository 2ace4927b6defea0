#include "tests/unit/analysis/helpers.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln {
namespace {

using namespace writer;

// "float, int64 > float" for each row of an operator.
std::string types_of(const Usage& usage, std::string_view op, Origin origin = Origin::kNode) {
  std::vector<std::string> rows;
  for (const UsageRow& row : usage.rows) {
    if (row.op == op && row.origin == origin)
      rows.push_back(concat(joined(texts(row.inputs)), " > ", joined(texts(row.outputs))));
  }
  return join(rows, "; ");
}

Usage of_graph(const std::string& graph, int opset = 17) { return analyze("file", onnx_file(graph, opset)); }

TEST(Usage, CountsEqualNodesIntoOneRowAtTheirSinceVersion) {
  const Usage usage =
      of_graph(node("Abs", "x", "a") + node("Abs", "a", "b", field(3, "second")) + input("x", kInt8));
  const UsageRow row{"ai.onnx", "Abs", 13, {kInt8}, {kInt8}, {}, Origin::kNode, 2, {"a", "second"}, 17};
  EXPECT_EQ(usage.rows, std::vector{row});
  EXPECT_TRUE(usage.warnings.empty());
}

TEST(Usage, KeepsFeaturesApart) {
  const Usage usage =
      of_graph(node("Conv", "x x", "a") + node("Conv", "a x", "b", integer("group", 2)) + input("x"));
  EXPECT_EQ(usage.rows[0].features, FeatureSet(Feature::kUngrouped));
  EXPECT_EQ(usage.rows[1].features, FeatureSet(Feature::kGrouped));
}

TEST(Usage, TypesTheInputsOfALoopBodyThatDeclaresNone) {
  const std::string body = node("Cast", "i", "f", integer("to", 1)) + node("Neg", "carried", "next") +
                           field(11, field(1, "i")) + field(11, field(1, "go")) +
                           field(11, field(1, "carried")) + output("go") + output("next") + output("f");
  const Usage usage =
      of_graph(node("Loop", "- - x", "last all", subgraph("body", body)) + input("x", kDouble));
  EXPECT_EQ(types_of(usage, "Cast"), "int64 > float");
  EXPECT_EQ(types_of(usage, "Loop"), ", , double > double, float");
}

TEST(Usage, DescribesContainersAndSparseInitializers) {
  const std::string map = field(5, number(1, 8) + field(2, tensor_type(kFloat)));
  const Usage usage = of_graph(
      node("custom:Eat", "a b c w", "") + typed_input("a", field(9, field(1, field(4, field(1, map))))) +
      typed_input("b", field(7, field(1, "my") + field(2, "Thing"))) +
      typed_input("c", field(8, number(1, 11))) + field(15, field(1, tensor("w", kInt8, 0, ""))));
  EXPECT_EQ(types_of(usage, "Eat"),
            "optional(seq(map(string,float))), opaque(my,Thing), sparse(double), int8 > ");
}

TEST(Usage, WidensWhatACustomOperatorHidesUnlessASiblingTells) {
  const std::string file = onnx_file(node("custom:Magic", "x", "a b") + node("Abs", "a", "p") +
                                     node("Mul", "b x", "q") + input("x"));
  EXPECT_EQ(config_of({file}),
            "ai.onnx;13;Abs\nai.onnx;14;Mul{\"inputs\": {\"0\": [\"float\"]}}\ncustom;1;Magic\n");
  const std::string warnings = joined(analyze("file", file).warnings);
  EXPECT_TRUE(mentions(warnings, "node 'a' (custom:Magic-1 on float) is no known operator"));
  EXPECT_TRUE(mentions(warnings, "node 'p' (Abs-13 on *) has an argument whose type cannot be known"));
}

TEST(Usage, KeepsANewerOpsetUnderItsOwnNumber) {
  const Usage usage = of_graph(node("Abs", "x", "y") + input("x"), 99);
  EXPECT_EQ(usage.rows.at(0).version, 99);
  EXPECT_EQ(types_of(usage, "Abs"), "float > float");
  EXPECT_TRUE(mentions(joined(usage.warnings), "opset 99 of ai.onnx is newer"));
}

TEST(Usage, WarnsOfATypeThatOnnxRuntimeHasNoKernelFor) {
  EXPECT_EQ(
      joined(
          ort::export_config(members({onnx_file(node("Erf", "x", "y") + input("x", kBfloat16))})).warnings),
      "m0: node 'y' (Erf-13 on bfloat16) has no CPU kernel in ONNX Runtime 1.26");
}

TEST(Usage, TakesNoNoticeOfExternalWeights) {
  const std::string elsewhere = number(14, 1) + field(13, field(1, "location") + field(2, "missing.bin"));
  EXPECT_EQ(
      types_of(of_graph(node("Abs", "w", "y") + field(5, tensor("w", kDouble, 1 << 30, elsewhere))), "Abs"),
      "double > double");
}

TEST(Usage, ReadsEveryOrtFormatAndWarnsOfOldOnes) {
  for (const char* format : {"1.4.0", "2", "3", "4", "5", "6"}) {
    const Usage usage = analyze("file", ort_chain("Relu", 14, 2, format));
    EXPECT_EQ(types_of(usage, "Relu"), "float > float");
    EXPECT_EQ(mentions(joined(usage.warnings), "only formats 5 and 6") ? 1 : 0, format[0] < '5' ? 1 : 0);
  }
}

TEST(Usage, AddsWhatSavedOptimizationsProduce) {
  const std::string file =
      ort_chain("Identity", 16, 1, "6", {"com.microsoft:FusedConv:1", ":QLinearConv:10"});
  EXPECT_EQ(config_of({file}, {.stock = true}), "ai.onnx;16;Identity\n");
  const std::string config = config_of({file}, {.optimization = ort::Optimization::kNone});
  for (const char* part : {";10;QLinearConv\n", "Transpose", "com.microsoft;1;FusedConv,QLinearConv\n"})
    EXPECT_TRUE(mentions(config, part));
}

TEST(Usage, RefusesWhatIsNoModelByName) {
  EXPECT_EQ(refusal([] { analyze("a.onnx", ""); }), "a.onnx: the file is empty");
  EXPECT_EQ(refusal([] { analyze("a.onnx", "<html>\n"); }), "a.onnx: it is text, not a model");
  EXPECT_EQ(refusal([] { analyze("a.ort", "\n"); }), "a.ort: it is text, not a model");
  EXPECT_TRUE(mentions(refusal([] { analyze("a.config", "\x1B[0mai.onnx;13;Abs"); }), "control characters"));
  EXPECT_TRUE(mentions(refusal_of("version https://git-lfs.github.com/spec/v1\n"), "Git LFS"));
  EXPECT_TRUE(mentions(refusal_of("\x89PNG\r\n\x1A\n"), "not in ONNX's format"));
}

TEST(Pin, CoversEachVersionThatRunsWithTheGivenTypes) {
  EXPECT_EQ(types_of(pin_usage("Where:int8,std::string"), "Where", Origin::kPin),
            "*, int8 > ; *, string > ; *, int8 > ; *, string > ");
  EXPECT_TRUE(mentions(types_of(pin_usage("ai.onnx:Cast:float,int8_t"), "Cast", Origin::kPin),
                       "float > int8; float > int8"));
  EXPECT_EQ(pin_usage("FusedConv").rows, pin_usage("com.microsoft:FusedConv").rows);
  EXPECT_EQ(refusal([] { pin_usage("Sofmax"); }), "unknown operator 'Sofmax'; did you mean 'Softmax'?");
  EXPECT_EQ(refusal([] { pin_usage("Relu:float32"); }), "unknown type 'float32'; did you mean 'float'?");
  EXPECT_TRUE(mentions(refusal([] { pin_usage("Cast:float,int8,bool"); }), "at most 2 types"));
}

}  // namespace
}  // namespace opkiln
