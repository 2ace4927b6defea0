// Kernels that break the contract: what does not compile, and what the checked build catches.
#include <gmock/gmock.h>

#include <cmath>

#include "chain.h"
#include "runtime/context.h"

namespace opkiln {
namespace {

using testing::HasSubstr;

template <class Pointer>
concept CanBeFollowed = requires(Pointer pointer) {
  *pointer;
}
|| requires(Pointer pointer) { pointer[0]; }
|| std::is_convertible_v<Pointer, const void*>;

template <class Work>
concept CanBeRecorded = requires(Steps& steps, Work work) {
  steps.run(work);
};

template <class Key>
concept CanBeAKey = requires(Memory& memory, void (*compute)(Step, float*), Key key) {
  memory.pack<float>(Constancy::kWeight, 1, compute, key);
};

struct Side {
  int number;
};

TEST(Contract, WrongUseDoesNotCompile) {
  static_assert(CanBeFollowed<float*> && !CanBeFollowed<decltype(Tensor().as<float>())>);
  static_assert(!CanBeFollowed<decltype(Tensor::data)> && !CanBeFollowed<decltype(View::data)>);
  static_assert(!std::is_default_constructible_v<Step> && !std::is_constructible_v<Step, ThreadPool*>);
  static_assert(!std::is_copy_constructible_v<Context> && !std::is_copy_constructible_v<Inputs>);
  static_assert(CanBeAKey<Side> && !CanBeAKey<int>);

  int count = 0;
  const auto by_value = [count](Step) { return count; };
  const auto by_reference = [&count](Step) { return count; };
  const auto wrapped = [by_reference](Step step) { return by_reference(step); };
  static_assert(CanBeRecorded<decltype(by_value)>);
  static_assert(!CanBeRecorded<decltype(by_reference)> && !CanBeRecorded<decltype(wrapped)>);
}

// Runs `prepare` as the kernel of a node that reads -x and the integers, while x × x waits for a later node.
class Planted : public Chain {
 protected:
  void plant(void (*prepare)(Context&)) {
    const model::ValueId waiting = add("Mul", {1, 1});
    const model::ValueId both = add("Max", {add("Squeeze", {add("Neg", {1}), 2}), waiting});
    const Program& program = finish(add("ReduceMax", {both}));  // So that all of those lie in the workspace.
    auto& operation = const_cast<Operation&>(program.operations()[2]);
    kernel_ = *operation.kernel;
    kernel_.prepare = prepare;
    operation.kernel = &kernel_;
    others = &environment_.slots[waiting].tensor;
  }

  std::string complaint(void (*prepare)(Context&)) {
    plant(prepare);
    return run(4, {1}) && run(5, {1}) ? "" : failure_.message;
  }

  static void pass_on(Context& context) { context.outputs.forward(0, context.inputs.tensor(0)); }

  static inline const Tensor* others;
  Kernel kernel_;
};
using PlantedDeathTest = Planted;

constexpr auto kFill = [](Step, float*) {};

TEST_F(Planted, ASoundKernelPasses) {
  EXPECT_EQ(complaint([](Context& context) {
              context.parameters.integer(1);
              context.memory.pack<float>(Constancy::kWeight, 2, kFill, Side{0});
              context.memory.pack<float>(Constancy::kWeight, 3, kFill, Side{1});
              context.outputs.copy_on_write(0, 0);
            }),
            "");
}

TEST_F(Planted, AParameterAfterAStep) {
  EXPECT_THAT(complaint([](Context& context) {
                context.steps.run([](Step) {});
                context.parameters.integer(1);
              }),
              HasSubstr("parameter after"));
}

TEST_F(Planted, AParameterAfterWhatWouldBeAStepForOtherInputs) {
  EXPECT_THAT(complaint([](Context& context) {
                context.memory.pack<float>(Constancy::kWeight, 1, kFill);
                context.parameters.integer(1);
              }),
              HasSubstr("parameter after"));
}

TEST_F(Planted, OneKeyForTwoThings) {
  EXPECT_THAT(complaint([](Context& context) {
                for (int i = 0; i < 2; ++i) context.memory.pack<float>(Constancy::kWeight, 1, kFill);
              }),
              HasSubstr("two things by one key"));
}

TEST_F(Planted, AWeightWhoseSizeFollowsTheInput) {
  EXPECT_THAT(complaint([](Context& context) {
                context.memory.pack<float>(Constancy::kWeight, context.inputs.tensor(0).count(), kFill);
                pass_on(context);
              }),
              HasSubstr("depends on the shapes"));
}

TEST_F(Planted, AStepAfterADescription) {
  EXPECT_THAT(complaint([](Context& context) {
                context.steps.describe(Description{});
                context.steps.run([](Step) {});
              }),
              HasSubstr("after a description"));
}

TEST_F(Planted, WritingOneOfTheProgramsInputs) {
  EXPECT_THAT(
      complaint([](Context& context) {
        context.steps.run([x = context.inputs.tensor(1).as<int64_t>()](Step step) { ++*step.open(x); });
        pass_on(context);
      }),
      HasSubstr("writes an input"));
}

TEST_F(Planted, FreshMemoryIsPoisonedInEveryRun) {
  plant([](Context& context) {
    context.steps.run([memory = context.memory.temporary<float>(1)](Step step) {
      require(std::isnan(*step.open(memory)), "not poisoned");
      *step.open(memory) = 0;
    });
    pass_on(context);
  });
  EXPECT_TRUE(run(4, {1}) && run(4, {1})) << failure_.message;
}

TEST_F(PlantedDeathTest, ReadingAnotherNodesValue) {
  EXPECT_DEATH(complaint([](Context& context) {
                 context.steps.run([x = others->as<float>()](Step step) { fail("%f", *step.open(x)); });
                 pass_on(context);
               }),
               "");
}

TEST_F(PlantedDeathTest, WritingAnInput) {
  EXPECT_DEATH(
      complaint([](Context& context) {
        context.steps.run([x = context.inputs.tensor(0).as<float>()](Step step) { *step.open(x) = 0; });
        pass_on(context);
      }),
      "");
}

TEST_F(PlantedDeathTest, DerivingAConstantFromWhatIsVariable) {
  EXPECT_DEATH(complaint([](Context& context) {
                 const auto copy = [x = context.inputs.tensor(0).as<float>()](Step step, float* y) {
                   *y = *step.open(x);
                 };
                 context.memory.pack<float>(Constancy::kWeight, 1, copy);
               }),
               "");
}

}  // namespace
}  // namespace opkiln
