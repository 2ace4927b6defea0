#include "chain.h"

namespace {
int allocations = 0;
}

extern "C" int __real_posix_memalign(void** memory, size_t alignment, size_t size);
extern "C" int __wrap_posix_memalign(void** memory, size_t alignment, size_t size) {
  ++allocations;
  return __real_posix_memalign(memory, alignment, size);
}

namespace opkiln {
namespace {

using ProgramTest = Chain;

TEST_F(ProgramTest, ARunWithUnchangedShapesAllocatesNothing) {
  const Program& program = finish(add("Relu", {add("Reshape", {add("Mul", {1, 1}), 2})}));
  ASSERT_TRUE(run(100000, {100, -1}));
  const int before = allocations;
  ASSERT_GT(before, 0);
  ASSERT_TRUE(run(100000, {100, -1}));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(Untraced::open(program.output(0).as<float>())[99999], 4);
}

TEST_F(ProgramTest, TracingAgainReusesTheMemoryOfTheLastTrace) {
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
  const int before = allocations;
  ASSERT_TRUE(run(1 << 18, {}));
  EXPECT_LT(allocations - before, 10);
}

TEST_F(ProgramTest, GoesOnAfterAFailure) {
  const Program& program = finish(add("Reshape", {add("Mul", {1, 1}), 2}));
  EXPECT_FALSE(run(6, {4, -1}));
  ASSERT_TRUE(run(6, {3, -1}));
  EXPECT_FALSE(run(6, {4, -1}));
  ASSERT_TRUE(run(6, {2, -1}));
  EXPECT_EQ(program.output(0).shape, (Shape{2, 3}));
  EXPECT_EQ(Untraced::open(program.output(0).as<float>())[5], 4);
}

}  // namespace
}  // namespace opkiln
