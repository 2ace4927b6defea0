#include "model/reader.h"

#include <random>

#include "base/failure.h"
#include "model/tensor_data.h"
#include "tests/unit/analysis/helpers.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln {
namespace {

using namespace writer;
constexpr Error::Kind kOverLimit = Error::Kind::kOverLimit;

class Reader : public testing::Test {
 protected:
  // Null if the file is refused.
  const model::Model* try_read(std::string file) {
    file_ = std::move(file);
    const model::Bytes bytes(reinterpret_cast<const uint8_t*>(file_.data()), file_.size());
    const auto read = model::format_of(bytes) == model::Format::kOrt ? model::read_ort : model::read_onnx;
    const model::Model* result = nullptr;
    return attempt(failure_, [&] { result = &read(bytes, arena_, arena_); }) ? result : nullptr;
  }

  const model::Model& read(std::string file) {
    const model::Model* result = try_read(std::move(file));
    if (result == nullptr) throw std::runtime_error(failure_.message);
    return *result;
  }

  std::string decoded(const model::Tensor& tensor) {
    model::Bytes data;
    if (!attempt(failure_, [&] { data = model::raw_data(tensor, arena_); })) return failure_.message;
    return {data.begin(), data.end()};
  }

  std::string initializer(const std::string& graph) {
    return decoded(*read(onnx_file(graph)).values[1].initializer);
  }

  static std::string outline(const model::Model& model, const model::Graph& graph) {
    std::string text;
    for (const model::Node& node : graph.nodes) {
      text += node.op;
      for (const model::ValueId id : node.inputs)
        text += concat(" ", id != model::kAbsent ? model.values[id].name : "-");
      text += concat(">", model.values[node.outputs[0]].name, ";");
    }
    return text;
  }

  std::string outline(std::string file) {
    const model::Model& model = read(std::move(file));
    return outline(model, model.graph);
  }

  std::string file_;
  Arena arena_;
  Failure failure_;
};

std::string nested_ifs(int depth) {
  std::string graph = output("x");
  for (int i = 0; i < depth; ++i) graph = node("If", "x", "y", subgraph("then_branch", graph)) + output("y");
  return onnx_file(graph + input("x", kBool));
}

// Each function calls the one before it twice.
std::string doubling_functions(int count, const std::string& innermost) {
  std::string file =
      onnx_file(node(concat("local:F", count), "x", "y") + input("x")) + function("F0", "a", "b", innermost);
  for (int i = 1; i <= count; ++i) {
    const std::string callee = concat("local:F", i - 1);
    file += function(concat("F", i), "a", "b", step(callee, "a", "t") + step(callee, "t", "b"));
  }
  return file;
}

std::string awkward_model() {
  const std::string branch = node("Add", "late w", "sum") + output("sum");
  return onnx_file(
             node("If", "x", "y", subgraph("then_branch", branch) + subgraph("else_branch", output("x"))) +
             node("local:Twice", "x", "late") + field(5, tensor("w", kInt64, 1, number(7, 5))) + input("x") +
             output("y")) +
         function("Twice", "a", "b",
                  step("Constant", "", "two", integer("value_int", 2)) + step("Mul", "a two", "b"));
}

TEST_F(Reader, KeepsAValidOrderAndRepairsAnInvalidOne) {
  EXPECT_EQ(outline(onnx_file(node("Neg", "x", "b") + node("Abs", "x", "a") + node("Clip", "a - b", "y") +
                              input("x"))),
            "Neg x>b;Abs x>a;Clip a - b>y;");
  EXPECT_EQ(outline(onnx_file(node("Neg", "a", "y") + node("Abs", "x", "a") + input("x"))),
            "Abs x>a;Neg a>y;");
  EXPECT_EQ(outline(ort_chain("Relu", 14, 2)), "Relu value0>value1;Relu value1>value2;");
}

TEST_F(Reader, OrdersANodeAfterWhatItsSubgraphsCapture) {
  const model::Model& model = read(awkward_model());
  EXPECT_EQ(outline(model, model.graph), "Mul x two>late;If x>y;");
  const auto branches = model.graph.nodes[1].attributes;
  EXPECT_EQ(branches[0].graph->captures.size(), 2);
  ASSERT_EQ(branches[1].graph->captures.size(), 1);
  EXPECT_EQ(branches[1].graph->captures[0], model.graph.inputs[0]);
}

TEST_F(Reader, InlinesAFunctionThatHandsBackItsInputAndLacksAnother) {
  EXPECT_EQ(outline(onnx_file(node("local:F", "x", "p q r") + input("x")) +
                    function("F", "a b", "c a c", step("Clip", "a b", "c"))),
            "Clip x ->p;Identity x>q;Identity p>r;");
}

TEST_F(Reader, ResolvesReferenceAttributesThroughCallsAndDefaults) {
  const auto reference = [](const char* name, const char* to) { return attribute(name, field(21, to)); };
  const model::Model& model = read(
      onnx_file(node("local:Outer", "x", "y", integer("given", 7)) + input("x")) +
      function("Outer", "a", "b",
               step("local:Inner", "a", "b", reference("p", "given") + reference("q", "missing"))) +
      function("Inner", "a", "b",
               step("Op", "a", "b", reference("one", "p") + reference("two", "q") + reference("three", "r")) +
                   field(11, field(1, "q") + number(3, 9))));
  const auto attributes = model.graph.nodes[0].attributes;
  ASSERT_EQ(attributes.size(), 2);
  EXPECT_EQ(attributes[0].ints[0], 7);
  EXPECT_EQ(attributes[1].ints[0], 9);
}

TEST_F(Reader, DecodesTypedFieldsAndSparseTensors) {
  using namespace std::string_literals;
  EXPECT_EQ(initializer(field(5, tensor("w", kInt16, 3, number(5, -2) + field(5, "\x01\x02")))),
            "\xFE\xFF\x01\0\x02\0"s);
  EXPECT_EQ(initializer(field(5, tensor("w", kInt4, 3, field(5, "\x21\x03")))), "\x21\x03");
  EXPECT_EQ(initializer(node("Constant", "", "w", integer("value_int", 3))), "\x03\0\0\0\0\0\0\0"s);
  const auto sparse = [](int index) {
    return field(15, field(1, tensor("w", kUint8, 1, field(9, "\x07"))) +
                         field(2, tensor("", kInt64, 1, number(7, index))) + number(3, 3));
  };
  EXPECT_EQ(initializer(sparse(1)), "\0\x07\0"s);
  EXPECT_TRUE(mentions(initializer(sparse(3)), "tensor 'w' do not match"));
  EXPECT_TRUE(mentions(initializer(field(5, tensor("w", kFloat, 2, field(9, "abcd")))), "do not match"));
}

TEST_F(Reader, NamesWhatIsWrongWithAGraph) {
  EXPECT_TRUE(mentions(refusal_of(onnx_file(node("Neg", "a", "b") + node("Neg", "b", "a"))), "cycle"));
  EXPECT_TRUE(
      mentions(refusal_of(onnx_file(node("local:F", "y", "y")) + function("F", "a", "a", "")), "cycle"));
  EXPECT_TRUE(
      mentions(refusal_of(onnx_file(node("Neg", "ghost", "y"))), "'ghost' is read but never defined"));
  EXPECT_TRUE(mentions(refusal_of(onnx_file(node("Neg", "x", "x") + input("x"))), "'x' is defined twice"));
  EXPECT_TRUE(mentions(refusal_of(onnx_file(node("local:F", "x", "y") + input("x")) +
                                  function("F", "a", "b", step("local:G", "a", "b")) +
                                  function("G", "a", "b", step("local:F", "a", "b"))),
                       "function F is recursive"));
  EXPECT_TRUE(mentions(refusal_of(ort_chain("Relu", 14, 1, "7")), "format version '7'"));
}

TEST_F(Reader, LetsNoImpossibleVersionReachAConfig) {
  EXPECT_TRUE(mentions(refusal_of(ort_chain("Relu", -14, 1)), "out of range"));
  for (const int64_t opset : {int64_t{-14}, (int64_t{1} << 32) + 14})
    EXPECT_TRUE(mentions(refusal_of(ort_chain("Relu", 14, 1, "6", {}, opset)), "out of range"));
  const std::string produces = ort_chain("Relu", 14, 1, "6", {":Neg:-13"});
  EXPECT_FALSE(mentions(ort::export_config(members({produces})).text, "-13"));
}

TEST_F(Reader, KeepsToItsLimits) {
  EXPECT_NE(try_read(nested_ifs(model::kMaxNesting)), nullptr);
  EXPECT_TRUE(mentions(refusal_of(nested_ifs(model::kMaxNesting + 1), kOverLimit), "64 deep"));
  EXPECT_EQ(read(doubling_functions(10, step("Neg", "a", "b"))).graph.nodes.size(), 1024);
  EXPECT_TRUE(
      mentions(refusal_of(doubling_functions(21, step("Neg", "a", "b")), kOverLimit), "2,000,000 nodes"));
  const std::string documented = step("Neg", "a", "b", field(6, std::string(1 << 20, 'x')));
  EXPECT_EQ(try_read(doubling_functions(12, documented)), nullptr);
  EXPECT_TRUE(mentions(failure_.message, "unfolds"));
}

TEST_F(Reader, SurveysEachFunctionOnceForEachSetOfTypes) {
  const std::string file =
      doubling_functions(19, step("Neg", "a", "b")) +
      function("Both", "a", "b", step("Cast", "a", "t", integer("to", 11)) + step("local:F19", "t", "b"));
  const std::string graph =
      node("local:F19", "x", "y") + node("local:Both", "y", "z") + node("Abs", "z", "w") + input("x");
  std::vector<std::string> rows;
  for (const UsageRow& row : analyze("file", file + field(7, graph)).rows) {
    if (row.origin == Origin::kNode)
      rows.push_back(concat(row.op, " ", row.inputs[0].text(), " ", row.nodes));
  }
  std::ranges::sort(rows);
  EXPECT_EQ(joined(rows), "Abs double 1, Cast float 1, Neg double 524288, Neg float 524288");

  const model::Bytes bytes(reinterpret_cast<const uint8_t*>(file.data()), file.size());
  size_t values = 0;
  ASSERT_TRUE(attempt(failure_, [&] { values = model::survey_onnx(bytes, arena_, arena_).values.size(); }));
  EXPECT_LT(values, 10'000);
}

TEST_F(Reader, SharesNoBodyBetweenCallsWithOtherAttributes) {
  const std::string padding = field(6, std::string(200'000, 'x'));
  std::string graph = input("x");
  for (const int type : {3, 3, 3, 3, 6, 11, 6})
    graph += node("local:Outer", "x", concat("y", graph.size()), integer("type", type));
  const auto reference = [](const char* name, const char* to) { return attribute(name, field(21, to)); };
  const Usage usage = analyze(
      "file", onnx_file(graph) +
                  function("Outer", "a", "b", step("local:Inner", "a", "b", reference("p", "type"))) +
                  function("Inner", "a", "b", step("Cast", "a", "b", reference("to", "p") + padding)));
  std::map<std::string, int64_t> nodes;
  for (const UsageRow& row : usage.rows) nodes[row.outputs.at(0).text()] += row.nodes;
  EXPECT_EQ(nodes, (std::map<std::string, int64_t>{{"double", 1}, {"int32", 2}, {"int8", 4}}));
}

TEST_F(Reader, RefusesEveryTruncationOfAModel) {
  const std::string onnx = onnx_file(node("Neg", "x", "y") + input("x") + output("y"));
  for (size_t size = 0; size < onnx.size(); ++size)
    EXPECT_EQ(try_read(onnx.substr(0, size)), nullptr) << size;
  const std::string ort = ort_chain("Relu", 14, 2);
  constexpr size_t kPadding = 3;
  for (size_t size = 0; size + kPadding < ort.size(); ++size)
    EXPECT_EQ(try_read(ort.substr(0, size)), nullptr) << size;
}

TEST_F(Reader, AnalysesOrRefusesDamagedFiles) {
  std::mt19937 random(1);
  for (const std::string& whole : {awkward_model(), ort_chain("Relu", 14, 3, "6", {":Relu:14"})}) {
    int refused = 0;
    constexpr int kRounds = 2000;
    for (int round = 0; round < kRounds; ++round) {
      std::string file = whole;
      for (int i = 0; i <= round % 3; ++i)
        file[random() % file.size()] = static_cast<char>(random() % (round % 2 != 0 ? 256 : 32));
      try {
        ort::export_config(members({file}));
      } catch (const Error&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, kRounds);
  }
}

}  // namespace
}  // namespace opkiln
