// Each pass on a small plan: what it makes of that, and that the results are those without it.
#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>

#include "chain.h"

namespace opkiln {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Build = std::function<model::ValueId(SmallGraph&)>;

const SmallGraph::Attributes kPadded = {{"pads", {1, 1, 1, 1}}};

struct Outcome {
  std::string plan;
  std::vector<float> numbers;
  size_t workspace;
};

Outcome outcome_of(const Build& build, const Shape& shape, ElementType type, const char* skipped) {
  setenv("OPKILN_SKIP_PASSES", skipped, 1);
  SmallGraph graph;
  Program& program = graph.finish(build(graph));
  const Tensor input = {.type = type, .data = graph.numbers(shape, type), .shape = shape};
  EXPECT_TRUE(graph.run(input, input) && graph.run(input, input)) << graph.failure_.message;
  unsetenv("OPKILN_SKIP_PASSES");
  Outcome outcome = {graph.explained(), {}, program.plan().workspace.peak()};
  const Contents result(Privileged::step(), program.output(0));
  for (int64_t i = 0; i < program.output(0).count(); ++i)
    outcome.numbers.push_back(static_cast<float>(result.number(i)));
  return outcome;
}

struct Comparison {
  Outcome with, without;
};

Comparison compare(const char* pass, const Shape& shape, const Build& build, ElementType type = kFloat) {
  Comparison both = {outcome_of(build, shape, type, ""), outcome_of(build, shape, type, pass)};
  EXPECT_FALSE(both.with.numbers.empty());
  EXPECT_THAT(both.with.numbers, testing::Pointwise(testing::FloatNear(0.01), both.without.numbers));
  return both;
}

// The plan shows `mark` only with the pass.
void expect_mark(const char* pass, const char* mark, const Shape& shape, const Build& build,
                 ElementType type = kFloat) {
  const auto [with, without] = compare(pass, shape, build, type);
  EXPECT_THAT(with.plan, ContainsRegex(mark));
  EXPECT_THAT(without.plan, Not(ContainsRegex(mark)));
}

model::ValueId pointwise(SmallGraph& graph, model::ValueId x, int64_t filters, int64_t channels) {
  return graph.add("Conv", {x, graph.weight({filters, channels, 1, 1})});
}

model::ValueId channels(SmallGraph& graph, model::ValueId x, int64_t first, int64_t last) {
  return graph.add("Slice", {x, graph.list({first}), graph.list({last}), graph.list({1})});
}

TEST(Followers, AreTakenInTheOrderOfTheOutputStage) {
  const auto build = [](SmallGraph& graph) {
    const auto other = pointwise(graph, 2, 5, 3);
    const auto scaled = graph.add("Mul", {graph.weight({5, 1, 1}), pointwise(graph, 1, 5, 3)});
    return graph.add("Sigmoid", {graph.add("Relu", {graph.add("Add", {scaled, other})})});
  };
  expect_mark("fold_scales", "'Conv' . Mul", {1, 3, 4, 4}, build);
  expect_mark("fuse_sums_and_clamps", "Mul . Add . Relu", {1, 3, 4, 4}, build);
  expect_mark("fuse_curves", "Relu . Sigmoid:", {1, 3, 4, 4}, build);
}

TEST(Followers, MayHaveAnOperandThatComesLater) {
  expect_mark("fuse_sums_and_clamps", "1  Neg.*\n   2  MatMul 'MatMul' . Add", {4, 4}, [](SmallGraph& graph) {
    const auto product = graph.add("MatMul", {1, graph.weight({4, 4})});
    return graph.add("Add", {product, graph.add("Neg", {2})});
  });
}

TEST(Followers, AreLeftWhereATensorHasTwoReaders) {
  const auto [with, without] = compare("fuse_sums_and_clamps", {4, 4}, [](SmallGraph& graph) {
    const auto product = graph.add("MatMul", {1, graph.weight({4, 4})});
    return graph.add("Max", {graph.add("Relu", {product}), graph.add("Add", {product, product})});
  });
  EXPECT_EQ(with.plan, without.plan);
}

TEST(FuseQuantization, FollowsAProductOfIntegers) {
  const auto build = [](SmallGraph& graph) {
    const auto scale = graph.scalar(0.5F), zero = graph.weight({}, kInt8);
    const auto real = [&](model::ValueId bytes) {
      return graph.add("DequantizeLinear", {bytes, scale, zero});
    };
    const auto levels = [&](model::ValueId x) { return graph.add("QuantizeLinear", {x, scale, zero}); };
    return levels(graph.add(
        "MatMul", {real(graph.add("Cast", {1}, {{"to", {3}}})), real(graph.weight({4, 4}, kInt8))}));
  };
  expect_mark("fuse_quantization", ". QuantizeLinear:", {4, 4}, build);
}

TEST(ThinProducts, PackNothing) {
  expect_mark("thin_products", "thin product", {3, 2, 2}, [](SmallGraph& graph) {
    return graph.add("MatMul", {1, 2});
  });
}

TEST(SkipPadding, CopiesOnlyTheEndsOfASignal) {
  const auto [with, without] = compare("skip_padding", {1, 4000, 9}, [](SmallGraph& graph) {
    const auto signal = graph.add("Transpose", {1}, {{"perm", {0, 2, 1}}});
    const auto result = graph.add("Conv", {signal, graph.weight({9, 9, 3})}, {{"pads", {1, 1}}});
    return graph.add("Transpose", {result}, {{"perm", {0, 2, 1}}});
  });
  EXPECT_LT(10 * with.workspace, without.workspace);
}

TEST(JoinGroups, TakesADepthMultiplierAndNarrowGroups) {
  for (const Shape& filters : {Shape{10, 1, 3, 3}, Shape{10, 2, 3, 3}}) {
    expect_mark("join_groups", "joined groups", {2, 5 * filters[1], 6, 7}, [&](SmallGraph& graph) {
      return graph.add("Conv", {1, graph.weight(filters)}, {{"group", {5}}, kPadded[0]});
    });
  }
}

TEST(SlideWideKernels, TakesFiveTapsOrMore) {
  expect_mark("slide_wide_kernels", "wide depthwise", {1, 20, 9, 30}, [](SmallGraph& graph) {
    return graph.add("Conv", {1, graph.weight({20, 1, 7, 7})}, {{"group", {20}}, kPadded[0]});
  });
}

TEST(ChainElementwise, NeverHoldsWhatLiesBetween) {
  const auto [with, without] = compare("chain_elementwise", {300, 1000}, [](SmallGraph& graph) {
    const auto wave = graph.add("Sin", {graph.add("Mul", {1, graph.weight({1000})})});
    return graph.add("Add", {graph.add("Mul", {wave, graph.add("Tanh", {1})}), graph.add("Abs", {wave})});
  });
  EXPECT_THAT(with.plan, HasSubstr("one loop"));
  EXPECT_LT(10 * with.workspace, without.workspace);
}

TEST(ReadHeadsInPlace, LeavesNoCopyOfRepeatedHeads) {
  const auto [with, without] = compare("read_heads_in_place", {1, 2, 1, 5, 16}, [](SmallGraph& graph) {
    const auto repeated = [&](model::ValueId x) {
      const auto groups = graph.add("Expand", {x, graph.list({1, 2, 3, 5, 16})});
      return graph.add("Reshape", {groups, graph.list({1, 6, 5, 16})});
    };
    const auto keys = graph.add("Transpose", {repeated(1)}, {{"perm", {0, 1, 3, 2}}});
    const auto scores = graph.add("MatMul", {graph.weight({1, 6, 3, 16}), keys});
    return graph.add("MatMul", {graph.add("Softmax", {scores}), repeated(2)});
  });
  EXPECT_THAT(with.plan, Not(HasSubstr("Expand")));
  EXPECT_THAT(without.plan, HasSubstr("Expand"));
}

TEST(ReadSlicesInPlace, LeavesNoCopyForAConvolutionOrAConcat) {
  const auto [with, without] = compare("read_slices_in_place", {2, 3, 4, 4}, [](SmallGraph& graph) {
    const auto wide = pointwise(graph, 1, 9, 3);
    return graph.add("Concat",
                     {channels(graph, wide, 5, 9), pointwise(graph, channels(graph, wide, 1, 4), 9, 3)},
                     {{"axis", {1}}});
  });
  EXPECT_THAT(with.plan, Not(HasSubstr("Slice")));
  EXPECT_THAT(without.plan, HasSubstr("Slice"));
}

TEST(DropUnreadCopies, KeepsThoseThatAreRead) {
  const auto [with, without] = compare("drop_unread_copies", {2, 6}, [](SmallGraph& graph) {
    graph.add("Transpose", {1});
    return channels(graph, 1, 1, 4);
  });
  EXPECT_THAT(with.plan, testing::AllOf(HasSubstr("Slice"), Not(HasSubstr("Transpose"))));
  EXPECT_THAT(without.plan, HasSubstr("Transpose"));
}

TEST(MergePixels, TakesFewFilters) {
  for (const Shape& shape : {Shape{2, 3, 5, 32}, Shape{1, 3, 1, 101}}) {
    expect_mark("merge_pixels", "merged pixels", shape, [](SmallGraph& graph) {
      return graph.add("Conv", {1, graph.weight({2, 3, 3, 3}), graph.weight({2})}, kPadded);
    });
  }
}

TEST(Winograd, TakesSquaresAndLines) {
  expect_mark("winograd_squares", "Winograd", {1, 16, 6, 7}, [](SmallGraph& graph) {
    return graph.add("Conv", {1, graph.weight({16, 16, 3, 3})}, kPadded);
  });
  expect_mark("winograd_lines", "Winograd", {1, 64, 20}, [](SmallGraph& graph) {
    return graph.add("Conv", {1, graph.weight({64, 64, 5})});
  });
}

TEST(RowBands, NeverHoldTheWideTensors) {
  const auto [with, without] = compare("row_bands", {1, 2, 256, 64}, [](SmallGraph& graph) {
    const auto wide = pointwise(graph, 1, 32, 2);
    const auto deep = graph.add("Conv", {wide, graph.weight({32, 1, 3, 3})}, {{"group", {32}}, kPadded[0]});
    return graph.add("MaxPool", {deep}, {{"kernel_shape", {4, 4}}, {"strides", {4, 4}}});
  });
  EXPECT_THAT(with.plan, HasSubstr("'Conv' + Conv + MaxPool: row bands"));
  EXPECT_LT(4 * with.workspace, without.workspace);
}

TEST(UpcastInBands, NeverHoldsAllTheFloats) {
  const auto build = [](SmallGraph& graph) {
    const auto image = graph.add("Transpose", {1}, {{"perm", {0, 3, 1, 2}}});
    return graph.add("ConvInteger", {image, graph.weight({32, 1, 3, 3}, kInt8)},
                     {{"group", {32}}, {"strides", {4, 4}}});
  };
  const auto [with, without] = compare("upcast_in_bands", {1, 256, 64, 32}, build, kInt8);
  EXPECT_LT(3 * with.workspace, without.workspace);
}

TEST(ConcatInPlace, LeavesNothingToCopy) {
  const auto [with, without] = compare("concat_in_place", {2, 3, 4, 4}, [](SmallGraph& graph) {
    return graph.add("Concat", {pointwise(graph, 1, 5, 3), graph.add("Relu", {pointwise(graph, 2, 19, 3)})},
                     {{"axis", {1}}});
  });
  EXPECT_THAT(with.plan, Not(HasSubstr("Concat")));
  EXPECT_THAT(without.plan, HasSubstr("Concat"));
}

TEST(ConcatInPlace, CopiesAPartThatComesTwice) {
  const auto [with, without] = compare("concat_in_place", {2, 3, 4, 4}, [](SmallGraph& graph) {
    const auto part = pointwise(graph, 1, 5, 3);
    return graph.add("Concat", {part, part}, {{"axis", {1}}});
  });
  EXPECT_EQ(with.plan, without.plan);
}

TEST(AppendInPlace, TakesAnInputThatNothingReadsLater) {
  expect_mark("append_in_place", "append in place", {2, 3, 16}, [](SmallGraph& graph) {
    return graph.add("Concat", {1, graph.add("Neg", {1})}, {{"axis", {1}}});
  });
  const auto [with, without] = compare("append_in_place", {2, 3, 16}, [](SmallGraph& graph) {
    return graph.add("Concat", {1, 1}, {{"axis", {1}}});
  });
  EXPECT_EQ(with.plan, without.plan);
}

TEST(OverwriteInputs, TakesOnlyWhatIsReadForTheLastTime) {
  expect_mark("overwrite_inputs", "Abs[^\n]*. at [0-9]+\n[^\n]*Add[^\n]*in place", {64},
              [](SmallGraph& graph) {
                const auto first = graph.add("Neg", {1});
                return graph.add("Neg", {graph.add("Add", {first, graph.add("Abs", {first})})});
              });
}

TEST(OverwriteInputs, ComputesAChainWhereItsResultGoes) {
  const auto [with, without] = compare("overwrite_inputs", {64}, [](SmallGraph& graph) {
    return graph.add("Neg", {graph.add("Abs", {graph.add("Neg", {1})})});
  });
  EXPECT_EQ(with.workspace, 0);
  EXPECT_GT(without.workspace, 0);
}

TEST(Lower, PacksEachWeightOnceForAllPlans) {
  SmallGraph graph;
  graph.finish(graph.add("MatMul", {1, graph.weight({64, 64})}));
  const auto packed_after = [&](int64_t rows) {
    const Tensor input = {.type = kFloat, .data = graph.numbers({rows, 64}, kFloat), .shape = {rows, 64}};
    EXPECT_TRUE(graph.run(input, input));
    return graph.weights_.meter.used;
  };
  const size_t before = graph.weights_.meter.used, after = packed_after(1);
  EXPECT_GE(after, before + sizeof(float) * 64 * 64);
  EXPECT_EQ(packed_after(9), after);
}

TEST(PlaceBuffers, KeepsValuesAcrossAGuardWhileTheWorkspaceGrows) {
  SmallGraph graph;
  const auto early = graph.add("Neg", {1});
  const auto large = graph.add("Neg", {graph.add("Expand", {early, 2})});
  const Program& program = graph.finish(graph.add("Add", {graph.add("ReduceMax", {large}), early}));
  for (const int64_t rows : {2, 20 << 20, 3}) {
    ASSERT_TRUE(graph.run(1, {rows, 1})) << graph.failure_.message;
    EXPECT_EQ(*Privileged::open(program.output(0).as<float>()), 0);
  }
  EXPECT_THAT(graph.explained(), HasSubstr("guard"));
}

}  // namespace
}  // namespace opkiln
