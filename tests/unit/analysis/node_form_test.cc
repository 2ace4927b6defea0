#include "server/ort/loading.h"
#include "tests/unit/analysis/helpers.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln::ort {
namespace {

using namespace writer;

std::string integers(std::string_view name) { return attribute(name, number(8, 1) + number(20, 7)); }

std::string verdict(const std::string& nodes, int opset, std::string_view version = "1.26") {
  const std::string file =
      onnx_file(nodes + input("x"), opset) + field(8, field(1, "com.microsoft") + number(2, 1));
  const auto refused = unloadable(runtime_named(version), kAllArchitectures, members({file}));
  return refused.empty() ? "" : refused[0].describe();
}

TEST(NodeForm, AnAttributeBelongsToItsOpsets) {
  const std::string mean = node("ReduceMean", "x", "fine") + node("ReduceMean", "x", "y", integers("axes"));
  EXPECT_EQ(verdict(mean, 17), "");
  EXPECT_EQ(
      verdict(mean, 21),
      "p/m0: ONNX Runtime 1.26 refuses node 'y' (ReduceMean-18 on float): that version of the operator has "
      "no attribute 'axes'; no known version can load it");
}

TEST(NodeForm, NamesEachKindOfFault) {
  const std::pair<std::string, const char*> cases[] = {
      {node("ReduceMean", "x", "y", integer("axes", 1)),
       "'axes' must be a list of integers, and is an integer"},
      {node("Softmax", "x", "y", integers("axis")), "'axis' must be an integer, and is a list of integers"},
      {node("Concat", "x x", "y"), "it lacks the attribute 'axis'"},
      {node("Relu", "x -", "y"), "it must have 1 input, not 2"},
      {node("Conv", "x", "y"), "it must have at least 2 inputs, not 1"},
      {node("Conv", "x - x", "y"), "its input 1 cannot be left out"},
      {node("Dropout", "x", "y z w"), "it must have at most 2 outputs, not 3"},
      {node("Upsample", "x x", "y"), "the operator has been removed from that opset"},
      {node("Gelu", "x", "y"), "the operator exists only from opset 20 on"}};
  for (const auto& [nodes, reason] : cases) EXPECT_TRUE(mentions(verdict(nodes, 17), reason));
}

TEST(NodeForm, LetsPassWhatOnnxRuntimeDoes) {
  EXPECT_EQ(verdict(node("Relu", "x", "y", integer("__internal", 1)), 17), "");
  EXPECT_EQ(verdict(node("LayerNormalization", "x x -", "y", integer("stray", 1)), 17), "");
  EXPECT_EQ(verdict(node("own:Relu", "x x", "y", integer("stray", 1)), 17), "");
}

TEST(NodeForm, GoesByTheVersionsOwnSchema) {
  const std::string product =
      node("com.microsoft:RotaryEmbedding", "x p x x", "y", integer("is_packed_batching", 0)) +
      input("p", kInt64);
  EXPECT_EQ(verdict(product, 17), "");
  EXPECT_TRUE(mentions(verdict(product, 17, "1.17"), "the oldest version that can load it is 1.19"));
}

}  // namespace
}  // namespace opkiln::ort
