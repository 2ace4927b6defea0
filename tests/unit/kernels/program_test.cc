#include "runtime/program.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "base/failure.h"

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

using Ids = std::vector<model::ValueId>;

// Values 1 and 2 are the inputs, and each node makes the next value.
class ProgramTest : public testing::Test {
 protected:
  std::span<const model::ValueId> kept(Ids ids) { return ids_.emplace_back(std::move(ids)); }

  model::ValueId add(const char* op, Ids inputs) {
    const auto output = static_cast<model::ValueId>(nodes_.size() + 3);
    nodes_.push_back({op, model::kOnnxDomain, op, 20, kept(std::move(inputs)), kept({output})});
    return output;
  }

  Program& finish(model::ValueId output) {
    graph_ = {nodes_, kept({1, 2}), kept({output})};
    environment_.slots = environment_.arena.array<Slot>(nodes_.size() + 3);
    return program_.emplace(environment_, graph_);
  }

  bool run(int64_t count, std::vector<int64_t> integers) {
    Failure failure;
    return attempt(failure, [&] {
      std::fill_n(program_->prepare_input(0, kFloat, {count}).as<float>(), count, 2.0F);
      std::copy(integers.begin(), integers.end(),
                program_->prepare_input(1, kInt64, {std::ssize(integers)}).as<int64_t>());
      program_->run();
    });
  }

  Environment environment_;
  std::deque<Ids> ids_;
  std::vector<model::Node> nodes_;
  model::Graph graph_;
  std::optional<Program> program_;
};

TEST_F(ProgramTest, ARunWithUnchangedShapesAllocatesNothing) {
  const Program& program = finish(add("Relu", {add("Reshape", {add("Mul", {1, 1}), 2})}));
  ASSERT_TRUE(run(100000, {100, -1}));
  const int before = allocations;
  ASSERT_GT(before, 0);
  ASSERT_TRUE(run(100000, {100, -1}));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(program.output(0).as<float>()[99999], 4);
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
  EXPECT_EQ(program.output(0).as<float>()[5], 4);
}

}  // namespace
}  // namespace opkiln
