#include "tests/unit/analysis/helpers.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln {
namespace {

using namespace writer;
using enum Port::Role;

std::string external(std::string_view location, std::string_view offset) {
  return field(13, field(1, "location") + field(2, location)) +
         field(13, field(1, "offset") + field(2, offset)) + number(14, 1);
}

TEST(Interface, HasNamesTypesAndShapes) {
  const std::string shape = field(2, field(1, field(2, "batch")) + field(1, number(1, 3)));
  const std::string graph = node("Greater", "x limit", "y") +
                            typed_input("x", field(1, number(1, 1) + shape)) + input("limit") +
                            field(5, tensor("limit", kFloat, 1, field(9, "four"))) + output("y");
  const Port x{kInput, "x", kFloat, {{-1, 3}}}, limit{kOptionalInput, "limit", kFloat},
      y{kOutput, "y", kBool};
  EXPECT_EQ(analyze("file", onnx_file(graph)).interface, (std::vector{x, limit, y}));
  EXPECT_EQ(analyze("file", onnx_file(graph) + number(1, 3)).interface, (std::vector{x, y}));
}

TEST(Interface, NamesEachExternalFileWithItsLastByte) {
  const std::string branch = field(5, tensor("c", kInt8, 5, external("inner.bin", "0"))) + output("c");
  const std::string graph = field(5, tensor("a", kFloat, 10, external("weights.bin", "4096"))) +
                            field(5, tensor("b", kFloat, 10, external("weights.bin", "0"))) +
                            input("x", kInt64) +
                            node("ConstantOfShape", "x", "y",
                                 attribute("value", field(5, tensor("", kInt64, 1, external("v", "1"))))) +
                            node("If", "x", "z", subgraph("then_branch", branch));
  EXPECT_EQ(analyze("file", onnx_file(graph)).external_files,
            (std::vector<ExternalFile>{{"inner.bin", 5}, {"v", 9}, {"weights.bin", 4136}}));
}

}  // namespace
}  // namespace opkiln
