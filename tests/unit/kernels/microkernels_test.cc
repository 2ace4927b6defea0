// Each microkernel against plain loops, on buffers of the exact size so that a sanitizer sees any overrun.
// The data are small integers, whose sums are exact in any order.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>
#include <vector>

#include "base/privileged.h"
#include "base/thread_pool.h"
#include "simd/byte_gemm.h"
#include "simd/copy.h"
#include "simd/depthwise.h"
#include "simd/gemm.h"

namespace opkiln::simd {
namespace {

class Microkernels : public testing::TestWithParam<int> {
 protected:
  Microkernels() { pool_.start(1 + GetParam() % 3, arena_); }

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  std::vector<float> numbers(int64_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(between(-4, 4));
    return values;
  }

  // Each part is present half of the time.
  Epilogue epilogue_for(int64_t rows, int64_t columns) {
    const auto maybe = [&](int64_t count) {
      return between(0, 1) != 0 ? kept_.emplace_back(numbers(count)).data() : nullptr;
    };
    result_.assign(rows * columns, -999);
    Epilogue epilogue = {.scale = maybe(columns),
                         .shift = maybe(columns),
                         .residual = maybe(rows * columns),
                         .slope = maybe(columns),
                         .result = result_.data(),
                         .row_stride = columns};
    if (between(0, 1) != 0) epilogue.high = -(epilogue.low = -30);
    return epilogue;
  }

  float finished(const Epilogue& epilogue, float sum, int64_t row, int64_t column) const {
    if (epilogue.scale != nullptr) sum *= epilogue.scale[column];
    if (epilogue.shift != nullptr) sum += epilogue.shift[column];
    if (epilogue.residual != nullptr) sum += epilogue.residual[row * epilogue.row_stride + column];
    if (epilogue.slope != nullptr && sum < 0) sum *= epilogue.slope[column];
    return std::clamp(sum, epilogue.low, epilogue.high);
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  Arena arena_;
  ThreadPool pool_;
  const Crew crew_ = {&pool_};
  Step step_ = Privileged::step(&crew_);
  std::vector<std::vector<float>> kept_;
  std::vector<float> result_;
};

TEST_P(Microkernels, Product) {
  for (int draw = 0; draw < 40; ++draw) {
    const int64_t rows = between(1, draw % 4 == 0 ? 2 : 40), depth = between(1, 70),
                  columns = between(1, draw % 3 == 0 ? 9 : 150);
    const std::vector<float> a = numbers(rows * depth), b = numbers(depth * columns);
    std::vector<float> packed(packed_size(depth, columns));
    pack(b.data(), columns, 1, 0, depth, depth, columns, packed.data());
    const Epilogue epilogue = epilogue_for(rows, columns);
    multiply(step_, {.a = a.data(),
                     .rows = rows,
                     .row_step = 4 * depth,
                     .run_length = depth,
                     .b = packed.data(),
                     .columns = columns,
                     .epilogue = epilogue});
    for (int64_t i = 0; i < rows * columns; ++i) {
      float sum = 0;
      for (int64_t k = 0; k < depth; ++k) sum += a[i / columns * depth + k] * b[k * columns + i % columns];
      ASSERT_EQ(result_[i], finished(epilogue, sum, i / columns, i % columns))
          << rows << "x" << depth << "x" << columns;
    }
  }
}

// Over the whole range of bytes, where a multiply-add that saturates would be wrong.
TEST_P(Microkernels, ByteProductsAreExact) {
  const auto bytes = [&](int64_t count) {
    std::vector<uint8_t> values(count);
    for (uint8_t& value : values) value = between(0, 1) != 0 ? between(0, 255) : 255 - 128 * between(0, 1);
    return values;
  };
  for (const ByteProducts& products :
       {ByteProducts::best(), ByteProducts::portable(), ByteProducts::model_of_vnni()}) {
    for (int draw = 0; draw < 20; ++draw) {
      const int64_t rows = between(1, draw % 4 == 0 ? 2 : 30), depth = between(1, 70),
                    columns = between(1, 90);
      const std::vector<uint8_t> a = bytes(rows * depth), b = bytes(depth * columns),
                                 zeros = bytes(1 + columns);
      const int64_t row_bytes = products.row_bytes(depth);
      std::vector<char> staged(rows * row_bytes);
      for (int64_t row = 0; row < rows; ++row)
        products.stage(&a[row * depth], {depth}, false, zeros.back(), &staged[row * row_bytes]);
      std::vector<float> packed(products.packed_size(depth, columns));
      const std::vector<int32_t> b_zeros(zeros.begin(), zeros.end());
      products.pack({b.data(), false, columns, 1, b_zeros.data()}, depth, columns, packed.data());
      std::vector<int32_t> result(rows * columns);
      products.multiply(step_,
                        {.a = staged.data(),
                         .rows = rows,
                         .row_step = row_bytes,
                         .run_length = products.words(depth),
                         .b = packed.data(),
                         .columns = columns,
                         .add_row_ends = add_row_ends,
                         .epilogue = {.type = kInt32, .result = result.data(), .row_stride = columns}});
      for (int64_t i = 0; i < rows * columns; ++i) {
        int32_t sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum += (a[i / columns * depth + k] - zeros.back()) *
                 (b[k * columns + i % columns] - zeros[i % columns]);
        ASSERT_EQ(result[i], sum) << rows << "x" << depth << "x" << columns;
      }
    }
  }
}

TEST_P(Microkernels, Depthwise) {
  const auto axis = [&] {
    WindowAxis axis = {.kernel = between(1, 4),
                       .stride = between(1, 2),
                       .dilation = between(1, 2),
                       .pad_before = between(0, 3)};
    axis.input = axis.span() + between(0, 14);
    axis.output = (axis.input + 2 * axis.pad_before - axis.span()) / axis.stride + 1;
    return axis;
  };
  for (int draw = 0; draw < 10; ++draw) {
    const WindowAxis height = axis(), width = axis();
    const int64_t channels = between(1, 70), stride = std::max<int64_t>(channels, lanes());
    const int64_t pixels = height.output * width.output;
    const std::vector<float> x = numbers(height.input * width.input * stride),
                             w = numbers(height.kernel * width.kernel * stride);
    const Epilogue epilogue = epilogue_for(pixels, channels);
    convolve(step_, {x.data(), w.data(), 1, channels, stride, height, width, epilogue});
    for (int64_t i = 0; i < pixels * channels; ++i) {
      const int64_t pixel = i / channels, channel = i % channels;
      float sum = 0;
      for (int64_t tap = 0; tap < height.kernel * width.kernel; ++tap) {
        const int64_t row = height.origin(pixel / width.output) + tap / width.kernel * height.dilation;
        const int64_t column = width.origin(pixel % width.output) + tap % width.kernel * width.dilation;
        if (row < 0 || row >= height.input || column < 0 || column >= width.input) continue;
        sum += x[(row * width.input + column) * stride + channel] * w[tap * stride + channel];
      }
      ASSERT_EQ(result_[i], finished(epilogue, sum, pixel, channel));
    }
  }
}

TEST_P(Microkernels, Transposition) {
  const int64_t rows = between(1, 150), columns = between(1, 40);
  std::vector<float> from = numbers(rows * columns), to(from.size());
  copy_matrix(4, rows, columns, {reinterpret_cast<char*>(to.data()), 4 * columns, 4},
              {reinterpret_cast<char*>(from.data()), 4, 4 * rows});
  for (int64_t i = 0; i < rows * columns; ++i) ASSERT_EQ(to[i], from[i % columns * rows + i / columns]);
}

TEST_P(Microkernels, ThreadsVisitEachItemOnce) {
  for (int64_t count = 0; count < 300; ++count) {
    std::vector<int> visits(count);
    step_.parallel_for(count, between(1, 9000), [&](Step, int64_t first, int64_t last) {
      while (first < last) ++visits[first++];
    });
    ASSERT_EQ(visits, std::vector<int>(count, 1));
  }
}

TEST_P(Microkernels, AFailureOnAnyThreadWaitsForTheOthers) {
  constexpr int64_t kCount = 64;
  for (int64_t faulty = 0; faulty < kCount; ++faulty) {
    std::atomic<int> running = 0;
    Failure failure;
    const bool ran = attempt(failure, [&] {
      step_.parallel_for(kCount, Step::kLeastSharedCost, [&](Step, int64_t first, int64_t last) {
        if (first <= faulty && faulty < last) fail("item %d", static_cast<int>(faulty));
        ++running;
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        --running;
      });
    });
    ASSERT_FALSE(ran);
    ASSERT_EQ(failure.message, "item " + std::to_string(faulty));
    ASSERT_EQ(running, 0);
  }
  std::atomic<int64_t> visited = 0;
  step_.parallel_for(kCount, Step::kLeastSharedCost,
                     [&](Step, int64_t first, int64_t last) { visited += last - first; });
  EXPECT_EQ(visited, kCount);
}

INSTANTIATE_TEST_SUITE_P(Seeded, Microkernels, testing::Range(0, 6));

}  // namespace
}  // namespace opkiln::simd
