// The microkernels on one thread. "of_peak" is their rate over that of bare float multiply-adds in this run.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>

#include "base/arena.h"
#include "base/privileged.h"
#include "simd/byte_gemm.h"
#include "simd/depthwise.h"
#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

double time_bare_multiply_adds(int steps) {
  const Floats d;
  float one = 1;
  benchmark::DoNotOptimize(one);
  FloatVector sums[12];
  OPKILN_UNROLL
  for (int i = 0; i < 12; ++i) sums[i] = Set(d, one + static_cast<float>(i));
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    OPKILN_UNROLL
    for (int i = 0; i < 12; ++i) sums[i] = MulAdd(sums[i], Set(d, one), Set(d, one));
  }
  OPKILN_UNROLL
  for (int i = 0; i < 12; ++i) benchmark::DoNotOptimize(GetLane(sums[i]));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void report(benchmark::State& state, int64_t multiply_adds) {
  static const double peak = [] {
    constexpr int kSteps = 1'000'000;
    double best = 1;
    for (int round = 0; round < 50; ++round) best = std::min(best, time_bare_multiply_adds(kSteps));
    return 12.0 * kLanes * kSteps / best;
  }();
  const auto count = static_cast<double>(multiply_adds);
  state.counters["flops"] = {2 * count, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["of_peak"] = {count / peak, benchmark::Counter::kIsIterationInvariantRate};
}

void run_product(benchmark::State& state, bool integers) {
  const int64_t rows = state.range(0), depth = state.range(1), columns = state.range(2);
  const ByteProducts& bytes = ByteProducts::best();
  const int64_t words = integers ? bytes.words(depth) : depth;
  Arena arena;
  const Product product = {
      .a = arena.allocate(rows * words, 4),
      .rows = rows,
      .row_step = 4 * words,
      .run_length = words,
      .b = arena.array<float>(integers ? bytes.packed_size(depth, columns) : packed_size(depth, columns))
               .data(),
      .columns = columns,
      .epilogue = {.result = arena.allocate(rows * columns, 4), .row_stride = columns}};
  while (state.KeepRunning()) (integers ? bytes.multiply : multiply)(Privileged::step(), product);
  report(state, rows * depth * columns);
}

void float_product(benchmark::State& state) { run_product(state, false); }
void byte_product(benchmark::State& state) { run_product(state, true); }

void depthwise_3x3(benchmark::State& state) {
  const int64_t size = state.range(0), channels = state.range(1);
  const WindowAxis axis = {.input = size, .output = size, .kernel = 3, .pad_before = 1};
  Arena arena;

  const auto floats = [&](int64_t pixels) { return arena.array<float>(pixels * channels).data(); };
  const Depthwise job = {floats(size * size),
                         floats(9),
                         1,
                         channels,
                         channels,
                         axis,
                         axis,
                         {.result = floats(size * size), .row_stride = channels}};
  while (state.KeepRunning()) convolve(Privileged::step(), job);
  report(state, 9 * size * size * channels);
}

void product_shapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"rows", "depth", "columns"});
  benchmark->Args({12544, 16, 96})->Args({196, 384, 96})->Args({49, 960, 320})->Args({512, 512, 512});
  benchmark->Args({4096, 936, 8})->Args({1, 128, 512});
}

BENCHMARK(float_product)->Apply(product_shapes);
BENCHMARK(byte_product)->Apply(product_shapes);
BENCHMARK(depthwise_3x3)
    ->ArgNames({"size", "channels"})
    ->Args({80, 16})
    ->Args({56, 144})
    ->Args({14, 384})
    ->Args({7, 960});

}  // namespace
}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
