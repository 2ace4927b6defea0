#include "simd/winograd.h"

#include <algorithm>
#include <cstring>

#include "simd/gemm.h"
#include "simd/winograd_outliers.h"

namespace opkiln::simd {
namespace {

// Tiles are transformed in batches that leave half of a second-level cache to the weights.
constexpr int64_t kBatchBytes = 384 << 10;
constexpr int64_t kLeastBatch = 24;

int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// With a dilation, so many tiles lie within each other.
int64_t tiles_along(const WindowAxis& axis, int side) {
  const int64_t span = side * axis.dilation;
  return axis.output / span * axis.dilation + std::min(axis.output % span, axis.dilation);
}
int64_t start_of(int64_t tile, const WindowAxis& axis, int side) {
  return tile / axis.dilation * side * axis.dilation + tile % axis.dilation;
}

// How the tiles are shared out, and the memory of one batch: a pixel of zeros, then for each position a
// matrix of inputs and one of products, and last whether each tile has an outlier.
struct Batches {
  Batches(const Winograd& job, int threads)
      : down(tiles_along(job.height, job.method.tile_height)),
        across(tiles_along(job.width, job.method.tile_width)),
        tiles(job.batch * down * across) {
    const int64_t fitting =
        std::max(kLeastBatch, kBatchBytes / (4 * job.method.positions * (job.channels + job.filters)));
    const int64_t wanted = std::max<int64_t>(tiles / fitting, 1);
    shares = wanted >= threads ? threads : 1;
    size = divided_up(divided_up(tiles, divided_up(wanted, shares) * shares), 6) * 6;
    count = divided_up(tiles, size);
    // A line more, or all positions would fall on the same sets of the cache.
    input_stride = (size * job.channels + 15) / 16 * 16 + 16;
    product_stride = (size * job.filters + 15) / 16 * 16 + 16;
    zeros = (job.channels + 15) / 16 * 16;
    floats = zeros + job.method.positions * (input_stride + product_stride) + (size + 63) / 64 * 16;
  }

  int64_t down, across, tiles;
  int64_t size, count;  // Tiles in a batch, and batches.
  int64_t shares;       // With only one, the threads share each phase of each batch instead.
  int64_t input_stride, product_stride, zeros, floats;
};

Winograd::Corner corner_of(const Winograd& job, const Batches& batches, int64_t tile) {
  return {tile / batches.across / batches.down,
          start_of(tile / batches.across % batches.down, job.height, job.method.tile_height),
          start_of(tile % batches.across, job.width, job.method.tile_width)};
}

void run_batch(Step step, const Winograd& job, const Batches& batches, int64_t batch, float* memory) {
  const int64_t start = batch * batches.size, count = std::min(batches.size, batches.tiles - start);
  float *inputs = memory + batches.zeros, *products = inputs + job.method.positions * batches.input_stride;
  auto* is_odd = reinterpret_cast<bool*>(products + job.method.positions * batches.product_stride);
  step.parallel_for(count, 6 * job.method.positions * job.channels / lanes(),
                    [&](Step, int64_t first, int64_t last) {
                      for (int64_t i = first; i < last; ++i) {
                        const Winograd::Corner corner = corner_of(job, batches, start + i);
                        const bool is_even = job.method.transform_input(
                            job, corner, memory, inputs + i * job.channels, batches.input_stride);
                        is_odd[i] = !is_even && has_outlier(job, corner, memory);
                      }
                    });
  step.parallel_for(job.method.positions, count * job.channels * job.filters / lanes(),
                    [&](Step alone, int64_t first, int64_t last) {
                      for (int64_t position = first; position < last; ++position) {
                        multiply(alone, {.a = inputs + position * batches.input_stride,
                                         .rows = count,
                                         .row_step = 4 * job.channels,
                                         .run_length = job.channels,
                                         .b = job.weights + position * packed_size(job.channels, job.filters),
                                         .columns = job.filters,
                                         .epilogue = {.result = products + position * batches.product_stride,
                                                      .row_stride = job.filters}});
                      }
                    });
  step.parallel_for(
      count, 6 * job.method.positions * job.filters / lanes(), [&](Step, int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          const Winograd::Corner corner = corner_of(job, batches, start + i);
          is_odd[i]
              ? convolve_directly(job, corner, memory)
              : job.method.transform_output(job, corner, products + i * job.filters, batches.product_stride);
        }
      });
}

}  // namespace

int64_t Winograd::packed_size() const { return method.positions * simd::packed_size(channels, filters); }

int64_t Winograd::workspace_size(int threads) const {
  const Batches batches(*this, threads);
  return batches.shares * batches.floats;
}

void Winograd::run(Step step, float* workspace) const {
  const Batches batches(*this, step.threads());
  const auto work = [&](Step inner, int64_t first, int64_t last) {
    float* memory = workspace + inner.thread() * batches.floats;
    std::memset(memory, 0, batches.zeros * sizeof(float));
    for (; first < last; ++first) run_batch(inner, *this, batches, first, memory);
  };
  if (batches.shares == 1) return work(step, 0, batches.count);
  step.parallel_for(batches.count, Step::kLeastSharedCost, work);
}

}  // namespace opkiln::simd
