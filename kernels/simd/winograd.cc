#include "simd/winograd.h"

#include <atomic>
#include <cstring>

#include "simd/gemm.h"
#include "simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// The points of interpolation are 0, ±kNear, ±kFar and infinity. These round a quarter as much as 1 and 2.
constexpr float kNear = 0.625F, kFar = 1.5F;

// Tiles are transformed in batches that leave half of a second-level cache to the weights.
constexpr int64_t kBatchBytes = 384 << 10;
constexpr int64_t kLeastBatch = 24;

HWY_INLINE FloatVector plus(FloatVector x, float factor, FloatVector y) {
  return MulAdd(Set(Floats(), factor), y, x);
}

// The three transforms along one axis.
template <int kTile>
struct Transforms;

template <>
struct Transforms<2> {
  static constexpr double kFilter[4][3] = {{-1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};

  static HWY_INLINE void input(const FloatVector (&d)[4], FloatVector (&v)[4]) {
    v[0] = Sub(d[2], d[0]);
    v[1] = Add(d[2], d[1]);
    v[2] = Sub(d[2], d[1]);
    v[3] = Sub(d[3], d[1]);
  }
  static HWY_INLINE void output(const FloatVector (&m)[4], FloatVector (&y)[2]) {
    y[0] = Add(m[0], Add(m[1], m[2]));
    y[1] = Add(m[3], Sub(m[1], m[2]));
  }
};

template <>
struct Transforms<4> {
  static constexpr float kNear2 = kNear * kNear, kFar2 = kFar * kFar;
  static constexpr double kA = 1 / (2.0 * kNear2 * (kNear2 - kFar2)),
                          kB = 1 / (2.0 * kFar2 * (kFar2 - kNear2));
  static constexpr double kFilter[6][3] = {{1.0 / (kNear2 * kFar2), 0, 0}, {kA, kNear* kA, kNear2* kA},
                                           {kA, -kNear* kA, kNear2* kA},   {kB, kFar* kB, kFar2* kB},
                                           {kB, -kFar* kB, kFar2* kB},     {0, 0, 1}};

  static HWY_INLINE void input(const FloatVector (&d)[6], FloatVector (&v)[6]) {
    const FloatVector near_even = plus(d[4], -kFar2, d[2]), near_odd = plus(d[3], -kFar2, d[1]);
    const FloatVector far_even = plus(d[4], -kNear2, d[2]), far_odd = plus(d[3], -kNear2, d[1]);
    v[0] = plus(plus(d[4], -(kNear2 + kFar2), d[2]), kNear2 * kFar2, d[0]);
    v[1] = plus(near_even, kNear, near_odd);
    v[2] = plus(near_even, -kNear, near_odd);
    v[3] = plus(far_even, kFar, far_odd);
    v[4] = plus(far_even, -kFar, far_odd);
    v[5] = plus(plus(d[5], -(kNear2 + kFar2), d[3]), kNear2 * kFar2, d[1]);
  }
  static HWY_INLINE void output(const FloatVector (&m)[6], FloatVector (&y)[4]) {
    const FloatVector near_sum = Add(m[1], m[2]), near_gap = Sub(m[1], m[2]), far_sum = Add(m[3], m[4]),
                      far_gap = Sub(m[3], m[4]);
    y[0] = Add(m[0], Add(near_sum, far_sum));
    y[1] = plus(Mul(near_gap, Set(Floats(), kNear)), kFar, far_gap);
    y[2] = plus(Mul(near_sum, Set(Floats(), kNear2)), kFar2, far_sum);
    y[3] = plus(plus(m[5], kNear * kNear2, near_gap), kFar * kFar2, far_gap);
  }
};

int64_t divided_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// How the tiles are shared out, and the memory of one batch: a pixel of zeros, and then for each position a
// matrix of inputs and one of products.
struct Batches {
  Batches(const Winograd& job, int threads)
      : down(divided_up(job.height.output, job.tile())),
        across(divided_up(job.width.output, job.tile())),
        tiles(job.batch * down * across) {
    const int64_t fitting =
        HWY_MAX(kLeastBatch, kBatchBytes / (4 * job.positions() * (job.channels + job.filters)));
    const int64_t wanted = HWY_MAX(tiles / fitting, 1);
    shares = wanted >= threads ? threads : 1;
    size = divided_up(divided_up(tiles, divided_up(wanted, shares) * shares), 6) * 6;
    count = divided_up(tiles, size);
    // A line more, or all positions would fall on the same sets of the cache.
    input_stride = (size * job.channels + 15) / 16 * 16 + 16;
    product_stride = (size * job.filters + 15) / 16 * 16 + 16;
    zeros = (job.channels + 15) / 16 * 16;
    floats = zeros + job.positions() * (input_stride + product_stride);
  }

  int64_t down, across, tiles;
  int64_t size, count;  // Tiles in a batch, and batches.
  int64_t shares;       // With only one, the threads share each phase of each batch instead.
  int64_t input_stride, product_stride, zeros, floats;
};

struct Corner {
  Corner(const Batches& batches, int64_t tile, int side)
      : image(tile / batches.across / batches.down),
        row(tile / batches.across % batches.down * side),
        column(tile % batches.across * side) {}

  int64_t image, row, column;
};

// The last vector of channels overlaps the one before it rather than run over.
template <int kTile>
void transform_input(const Winograd& job, Corner corner, const float* zeros, float* to, int64_t stride) {
  constexpr int kSide = kTile + 2;
  const float* pixels[kSide][kSide];
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const int64_t row = job.height.origin(corner.row) + y, column = job.width.origin(corner.column) + x;
      const bool is_inside = row >= 0 && row < job.height.input && column >= 0 && column < job.width.input;
      pixels[y][x] =
          is_inside ? opened(job.input) +
                          ((corner.image * job.height.input + row) * job.width.input + column) * job.channels
                    : zeros;
    }
  }
  for (int64_t first = 0, channels = job.channels; first < channels; first += kLanes) {
    const int64_t channel = HWY_MIN(first, channels - kLanes);
    FloatVector rows[kSide][kSide], line[kSide], result[kSide];
    for (int y = 0; y < kSide; ++y) {
      OPKILN_UNROLL
      for (int x = 0; x < kSide; ++x) line[x] = load_floats(pixels[y][x] + channel);
      Transforms<kTile>::input(line, rows[y]);
    }
    for (int x = 0; x < kSide; ++x) {
      OPKILN_UNROLL
      for (int y = 0; y < kSide; ++y) line[y] = rows[y][x];
      Transforms<kTile>::input(line, result);
      OPKILN_UNROLL
      for (int y = 0; y < kSide; ++y) StoreU(result[y], Floats(), to + (y * kSide + x) * stride + channel);
    }
  }
}

template <int kTile>
void transform_output(const Winograd& job, Corner corner, const float* from, int64_t stride) {
  constexpr int kSide = kTile + 2;
  const Epilogue epilogue = job.epilogue;
  const int64_t width = job.width.output,
                first_pixel = (corner.image * job.height.output + corner.row) * width + corner.column;
  const int rows = static_cast<int>(HWY_MIN(job.height.output - corner.row, kTile)),
            columns = static_cast<int>(HWY_MIN(width - corner.column, kTile));
  for (int64_t first = 0, filters = job.filters; first < filters; first += kLanes) {
    const int64_t filter = HWY_MIN(first, filters - kLanes);
    FloatVector halfway[kSide][kTile], line[kSide], result[kTile];
    for (int x = 0; x < kSide; ++x) {
      OPKILN_UNROLL
      for (int y = 0; y < kSide; ++y) line[y] = load_floats(from + (y * kSide + x) * stride + filter);
      Transforms<kTile>::output(line, halfway[x]);
    }
    for (int y = 0; y < rows; ++y) {
      OPKILN_UNROLL
      for (int x = 0; x < kSide; ++x) line[x] = halfway[x][y];
      Transforms<kTile>::output(line, result);
      finish_any_strip(epilogue, result, first_pixel + y * width, columns, filter, kLanes);
    }
  }
  for (int y = 0; y < rows; ++y) apply_curve(epilogue, first_pixel + y * width, columns, 0, job.filters);
}

template <int kTile>
void run_batch(Step step, const Winograd& job, const Batches& batches, int64_t batch, float* memory) {
  const int64_t start = batch * batches.size, count = HWY_MIN(batches.size, batches.tiles - start);
  float *inputs = memory + batches.zeros, *products = inputs + job.positions() * batches.input_stride;
  step.parallel_for(count, 6 * job.positions() * job.channels / kLanes,
                    [&](Step, int64_t first, int64_t last) {
                      for (int64_t i = first; i < last; ++i)
                        transform_input<kTile>(job, {batches, start + i, kTile}, memory,
                                               inputs + i * job.channels, batches.input_stride);
                    });
  step.parallel_for(job.positions(), count * job.channels * job.filters / kLanes,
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
  step.parallel_for(count, 6 * job.positions() * job.filters / kLanes,
                    [&](Step, int64_t first, int64_t last) {
                      for (int64_t i = first; i < last; ++i)
                        transform_output<kTile>(job, {batches, start + i, kTile}, products + i * job.filters,
                                                batches.product_stride);
                    });
}

// Two vectors of filters at a time, which is a row of a panel.
template <int kTile>
void pack_as(const Winograd& job, const char* bank, float* packed) {
  constexpr int kSide = kTile + 2, kWidth = 2 * kLanes;
  const int64_t stride = packed_size(job.channels, job.filters);
  const auto blend = [](int row, FloatVector a, FloatVector b, FloatVector c) HWY_ATTR {
    const double(&factors)[3] = Transforms<kTile>::kFilter[row];
    return plus(
        plus(Mul(a, Set(Floats(), static_cast<float>(factors[0]))), static_cast<float>(factors[1]), b),
        static_cast<float>(factors[2]), c);
  };
  for (int64_t first = 0; first < job.filters; first += kWidth) {
    HWY_ALIGN float taps[9][kWidth] = {};
    for (int64_t channel = 0; channel < job.channels; ++channel, packed += kWidth) {
      for (int64_t i = 0; i < HWY_MIN(kWidth, job.filters - first); ++i) {
        OPKILN_UNROLL
        for (int tap = 0; tap < 9; ++tap)
          std::memcpy(&taps[tap][i], bank + 4 * (9 * ((first + i) * job.channels + channel) + tap), 4);
      }
      for (int half = 0; half < kWidth; half += kLanes) {
        const auto tap = [&](int index) HWY_ATTR { return load_floats(taps[index] + half); };
        for (int y = 0; y < kSide; ++y) {
          const FloatVector a = blend(y, tap(0), tap(3), tap(6)), b = blend(y, tap(1), tap(4), tap(7)),
                            c = blend(y, tap(2), tap(5), tap(8));
          for (int x = 0; x < kSide; ++x)
            StoreU(blend(x, a, b, c), Floats(), packed + (y * kSide + x) * stride + half);
        }
      }
    }
  }
}

}  // namespace

int64_t Winograd::packed_size() const { return positions() * simd::packed_size(channels, filters); }

void Winograd::pack(const void* filter_bank, float* packed) const {
  (tile() == 4 ? pack_as<4> : pack_as<2>)(*this, static_cast<const char*>(filter_bank), packed);
}

int64_t Winograd::workspace_size(int threads) const {
  const Batches batches(*this, threads);
  return batches.shares * batches.floats;
}

void Winograd::run(Step step, float* workspace) const {
  const Batches batches(*this, step.threads());
  std::atomic<int64_t> next = 0;
  const auto work = [&](Step inner, int64_t share, int64_t) {
    float* memory = workspace + share * batches.floats;
    std::memset(memory, 0, batches.zeros * sizeof(float));
    for (int64_t batch = 0; (batch = next++) < batches.count;)
      (tile() == 4 ? run_batch<4> : run_batch<2>)(inner, *this, batches, batch, memory);
  };
  if (batches.shares == 1) return work(step, 0, 1);
  step.parallel_for(batches.shares, Step::kLeastSharedCost, work);
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
