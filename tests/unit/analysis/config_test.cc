#include "tests/unit/analysis/helpers.h"

namespace opkiln {
namespace {

constexpr const char* kClean =
    "ai.onnx;13;Erf,Sqrt{\"inputs\": {\"0\": [\"double\", \"float\"]}}\ncom.microsoft;1;Gelu\n";

std::string in_utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(Config, ReadsFilesAsPeopleSaveThem) {
  for (const std::string& file : std::vector<std::string>{
           kClean,
           concat("\xEF\xBB\xBF", kClean),
           in_utf16(kClean),
           "ai.onnx;13;Erf,Sqrt{\"inputs\":{\"0\":[\"float\",\"double\"]}}\r\n\r\ncom.microsoft;1;Gelu",
           concat("# caf\xE9\rcom.microsoft;1;Gelu;\r",
                  R"(ai.onnx;13;Sqrt{"inputs": {"0": ["float", "double", "float"]}},,Erf)", "\r"),
           concat("\t ",
                  R"(ai.onnx ; 13, ; Erf , Sqrt { "inputs": {"0": ["float", "double"]} } , # why; {not})",
                  "\ncom.microsoft;1;Gelu,#\nx;1;\n"),
       }) {
    EXPECT_EQ(config_of({file}), kClean);
  }
}

TEST(Config, GivesTheLineAndTheCauseOfAMistake) {
  const std::pair<const char*, const char*> mistakes[] = {
      {R"(ai.onnx;14;Relu{"inputs": {"0": ["float32"]}})",
       "Relu: unknown type 'float32'; did you mean 'float'?"},
      {R"(ai.onnx;14;Relu{"inputs": {"0": ["int8"]}})", "did you mean 'int8_t'?"},
      {R"x(ai.onnx;14;Relu{"inputs": {"0": ["float); evil("]}})x", "unknown type"},
      {"ai.onnx;14;Relu{}", "list no types"},
      {R"(ai.onnx;14;Relu{"inputs": {"0": []}})", "is empty"},
      {R"(ai.onnx;14;Relu{"inputs": {"0": ["float"]}}Sqrt)", "a comma is missing"},
      {R"(ai.onnx;14;Relu{"inputs": {"0": ["float"], "0": ["double"]}})", "twice"},
      {R"(ai.onnx;14;Relu{"input": {"0": ["float"]}})", "unknown key 'input'"},
      {R"(ai.onnx;14;Relu{"inputs": {"0": ["float"]})", "never closed"},
      {"ai.onnx;14;Relu{'inputs': 1}", "not valid JSON"},
      {R"(ai.onnx;11;OneHot{"custom": [["float"]]})", "triples"},
      {"ai.onnx;14;Relu Sqrt", "is a comma missing?"},
      {"ai.onnx;Relu", "'Relu' is not the number of an opset"},
      {"ai.onnx,14,Relu", "expected 'domain;opset;Operator,...'"},
      {"!globally_allowed_type;float", "did you mean '!globally_allowed_types'?"},
      {"!globally_allowed_types;", "is empty"},
  };
  for (const auto& [line, cause] : mistakes) {
    const std::string message = refusal_of(concat("# first\r\n", line));
    EXPECT_TRUE(mentions(message, "file: line 2: "));
    EXPECT_TRUE(mentions(message, cause));
  }
  EXPECT_TRUE(
      mentions(refusal_of(concat("!globally_allowed_types;float\n", kClean)), "cannot stand in one file"));
  EXPECT_TRUE(
      mentions(refusal_of(concat(kClean, "!globally_allowed_types;float\n")), "cannot stand in one file"));
}

TEST(Config, KeepsAnUnknownOperatorWithASuggestion) {
  EXPECT_EQ(config_of({"ai.onnx;13;Sofmax"}), "ai.onnx;13;Sofmax\n");
  EXPECT_TRUE(mentions(joined(analyze("file", "ai.onnx;13;Sofmax").warnings), "did you mean 'Softmax'?"));
  EXPECT_TRUE(mentions(joined(analyze("file", "ai.onnx;1;FusedConv").warnings), "the one of com.microsoft"));
}

TEST(Config, RefusesWhatIsPastALimit) {
  EXPECT_TRUE(mentions(refusal_of(std::string(kMaxConfigBytes + 1, '#'), Error::Kind::kOverLimit), "16 MiB"));
}

TEST(Config, UnitesEntriesAndLetsABareOperatorAbsorb) {
  const std::string first = "ai.onnx;11;ReduceProd{\"inputs\": {\"0\": [\"int64_t\"]}}\nai.onnx;14;Relu\n";
  const std::string second =
      "ai.onnx;13;ReduceProd{\"inputs\": {\"0\": [\"float\"]}},Relu{\"inputs\": {\"0\": [\"int8_t\"]}}\n";
  const std::string product = R"(ReduceProd{"inputs": {"0": ["float", "int64_t"]}})";
  const std::string merged =
      concat("ai.onnx;11;", product, "\nai.onnx;13;", product, ",Relu\nai.onnx;14;Relu\n");
  EXPECT_EQ(config_of({first, second}), merged);
  EXPECT_EQ(config_of({first + second}), merged);
}

TEST(Config, TurnsAGlobalListIntoListsForItsOwnOperatorsBesideOthers) {
  const std::string global = "!globally_allowed_types;float,int8_t\nai.onnx;13;Abs,Erf\n";
  EXPECT_EQ(config_of({global}), global);
  EXPECT_EQ(config_of({global, "!globally_allowed_types;bool"}),
            "!globally_allowed_types;bool,float,int8_t\nai.onnx;13;Abs,Erf\n");
  EXPECT_EQ(config_of({global, "ai.onnx;13;Abs{\"inputs\": {\"0\": [\"double\"]}},Sqrt"}),
            "ai.onnx;13;Abs{\"inputs\": {\"0\": [\"double\", \"float\", \"int8_t\"]}},Erf,Sqrt\n");
}

TEST(Config, AsksForAllOperatorsOnlyWithoutOperatorLines) {
  const std::string all = "!no_ops_specified_means_all_ops_are_required\n";
  EXPECT_EQ(config_of({all, kClean}), all);
  EXPECT_EQ(config_of({all + kClean}), kClean);
}

}  // namespace
}  // namespace opkiln
