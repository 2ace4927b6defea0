#include <functional>
#include "chain.h"

namespace opkiln {
namespace {

// Counts how often the session takes memory from the system.
class ProgramTest : public Chain {
 protected:
  ProgramTest() { environment_.meter.may_take = &may_take_; }

  int allocations = 0;

 private:
  const std::function<bool(size_t)> count_ = [this](size_t) { return ++allocations > 0; };
  const Meter::MayTake may_take_ = count_;
};

TEST_F(ProgramTest, ARunWithUnchangedShapesAllocatesNothing) {
  const Program& program = finish(add("Relu", {add("Reshape", {add("Mul", {1, 1}), 2})}));
  ASSERT_TRUE(run(100000, {100, -1}));
  const int before = allocations;
  ASSERT_GT(before, 0);
  ASSERT_TRUE(run(100000, {100, -1}));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(Privileged::open(program.output(0).as<float>())[99999], 4);
}

TEST_F(ProgramTest, PlanningAgainReusesTheMemoryOfTheLastPlan) {
  const Program& program = finish(add("Transpose", {add("Reshape", {add("Mul", {1, 1}), 2})}));
  ASSERT_TRUE(run(120000, {2, -1}));
  const int before = allocations;
  for (const int64_t rows : {3, 4, 5, 6, 2}) {
    ASSERT_TRUE(run(120000, {rows, -1}));
    EXPECT_EQ(program.output(0).shape, (Shape{120000 / rows, rows}));
  }
  EXPECT_EQ(allocations, before);
}

TEST_F(ProgramTest, ALongChainSharesItsMemory) {
  model::ValueId value = 1;
  for (int i = 0; i < 100; ++i) value = add("Max", {value, 1});
  finish(value);
  ASSERT_TRUE(run(1 << 18, {}));
  EXPECT_LT(environment_.meter.peak, 4 * sizeof(float) << 18);
}

TEST_F(ProgramTest, GoesOnAfterAFailure) {
  const Program& program = finish(add("Reshape", {add("Mul", {1, 1}), 2}));
  EXPECT_FALSE(run(6, {4, -1}));
  ASSERT_TRUE(run(6, {3, -1}));
  EXPECT_FALSE(run(6, {4, -1}));
  ASSERT_TRUE(run(6, {2, -1}));
  EXPECT_EQ(program.output(0).shape, (Shape{2, 3}));
  EXPECT_EQ(Privileged::open(program.output(0).as<float>())[5], 4);
}

}  // namespace
}  // namespace opkiln
