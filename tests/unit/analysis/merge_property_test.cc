// Merging, as teams do it: configs go in, a config comes out, and that one is merged again.
#include <random>

#include "server/ort/names.h"
#include "tests/unit/analysis/helpers.h"

namespace opkiln {
namespace {

constexpr int kRounds = 60;

class RandomConfigs {
 public:
  explicit RandomConfigs(unsigned seed) : random_(seed) {}

  std::string typed() { return lines(true); }
  std::string global() { return concat("!globally_allowed_types;", join(types(), ","), "\n", lines(false)); }

 private:
  size_t below(size_t count) { return random_() % count; }

  std::string_view type() {
    constexpr ElementType kTypes[] = {kFloat, kDouble, kInt8, kInt64, kUint32, kString, kFloat16};
    return ort::cpp_name(kTypes[below(std::size(kTypes))]);
  }

  std::vector<std::string_view> types(size_t count = 0) {
    std::vector<std::string_view> names(count != 0 ? count : 1 + below(3));
    for (std::string_view& name : names) name = type();
    return names;
  }

  std::string list(size_t count = 0) { return concat("[\"", join(types(count), "\", \""), "\"]"); }

  std::string json(std::string_view op) {
    if (op == "OneHot") return concat(R"({"custom": [)", list(3), "]}");
    if (op == "Cast")
      return concat(R"({"outputs": {"0": )", list(), below(4) != 0 ? R"(}, "inputs": {"0": )" + list() : "",
                    "}}");
    if (op == "Gather")
      return concat(R"({"inputs": {"0": )", list(), below(4) != 0 ? R"(, "1": )" + list() : "", "}}");
    return concat(R"({"inputs": {")", op == "Where" ? 1 : 0, R"(": )", list(), "}}");
  }

  std::string lines(bool with_types) {
    constexpr std::string_view kOperators[] = {"Abs",   "Add", "Cast",   "Gather",  "OneHot",
                                               "Where", "Erf", "MatMul", "Softmax", "Transpose"};
    std::string text;
    for (size_t line = 1 + below(3); line > 0; --line) {
      text += concat("ai.onnx;", 11 + below(3), below(3) == 0 ? ",16;" : ";");
      for (size_t entry = 1 + below(4); entry > 0; --entry) {
        const std::string_view op = kOperators[below(std::size(kOperators))];
        text += concat(op, with_types && op != "Erf" && below(6) != 0 ? json(op) : "", ",");
      }
      text += '\n';
    }
    return text;
  }

  std::mt19937 random_;
};

// Without additions, which depend on what else a product holds.
std::string merged(const std::vector<std::string>& configs) { return config_of(configs, {.stock = true}); }

TEST(Merging, IsCommutativeAndIdempotentAndSurvivesARoundTrip) {
  RandomConfigs random(1);
  for (int round = 0; round < kRounds; ++round) {
    const std::string a = round % 2 != 0 ? random.typed() : random.global();
    const std::string b = round % 3 != 0 ? random.typed() : random.global();
    SCOPED_TRACE(concat(a, "with\n", b));
    EXPECT_EQ(config_of({a, b}), config_of({b, a}));
    EXPECT_EQ(config_of({a, a}), config_of({a}));
    EXPECT_EQ(merged({merged({a, b})}), merged({a, b}));
    EXPECT_EQ(merged({ort::export_config(members({a, b})).text}), config_of({a, b}));
  }
}

TEST(Merging, IsAssociative) {
  RandomConfigs random(2);
  for (int round = 0; round < kRounds; ++round) {
    const auto next = [&] { return round % 3 != 0 ? random.typed() : random.global(); };
    const std::string a = next(), b = next(), c = next();
    SCOPED_TRACE(concat(a, "with\n", b, "with\n", c));
    EXPECT_EQ(merged({merged({a, b}), c}), merged({a, b, c}));
    EXPECT_EQ(merged({a, merged({b, c})}), merged({a, b, c}));
  }
}

TEST(Merging, ServesEveryMember) {
  RandomConfigs random(3);
  for (int round = 0; round < kRounds; ++round) {
    const auto product = members({random.typed(), random.global(), random.typed()});
    const std::string config = ort::export_config(product).text;
    for (const ort::Gap& gap : ort::uncovered(config, product))
      ADD_FAILURE() << gap.member << ": " << gap.reason << "\n" << config;
  }
}

}  // namespace
}  // namespace opkiln
