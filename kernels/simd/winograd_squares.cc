#include "simd/winograd_squares.h"

#include <cstring>

#include "simd/gemm.h"
#include "simd/winograd_outliers.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

using Corner = Winograd::Corner;

// The points of interpolation are 0, ±kNear, ±kFar and infinity. These round a quarter as much as 1 and 2.
constexpr float kNear = 0.625F, kFar = 1.5F;

HWY_INLINE FloatVector plus(FloatVector x, float factor, FloatVector y) {
  return MulAdd(Set(Floats(), factor), y, x);
}

// The three transforms along one axis. kTaps undoes kFilter.
template <int kTile>
struct Transforms;

template <>
struct Transforms<2> {
  static constexpr double kFilter[4][3] = {{-1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  static constexpr float kTaps[3][4] = {{-1}, {0, 1, -1}, {0, 0, 0, 1}};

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
  static constexpr auto kOdd = static_cast<float>(1 / (2 * kNear * kA));
  static constexpr float kTaps[3][6] = {{kNear2 * kFar2}, {0, kOdd, -kOdd}, {0, 0, 0, 0, 0, 1}};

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

// The last vector of channels overlaps the one before it rather than run over.
template <int kTile>
bool transform_input(const Winograd& job, Corner corner, const float* zeros, float* to, int64_t stride) {
  constexpr int kSide = kTile + 2;
  const float* pixels[kSide][kSide];
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const int64_t offset =
          job.offset_of(corner.image, job.height.origin(corner.row) + y, job.width.origin(corner.column) + x);
      pixels[y][x] = offset >= 0 ? job.input + offset : zeros;
    }
  }
  Evenness evenness;
  for (int64_t first = 0, channels = job.channels; first < channels; first += kLanes) {
    const int64_t channel = HWY_MIN(first, channels - kLanes);
    FloatVector rows[kSide][kSide], line[kSide], result[kSide];
    for (int y = 0; y < kSide; ++y) {
      OPKILN_UNROLL
      for (int x = 0; x < kSide; ++x) line[x] = load_floats(pixels[y][x] + channel);
      if constexpr (kLanes == 16) {
        OPKILN_UNROLL
        for (int x = 2; x < kSide; ++x)
          __builtin_prefetch(pixels[y][x] + channel + 2 * kTile * channels, 0, 2);
      }
      Transforms<kTile>::input(line, rows[y]);
      evenness.add_to_whole(rows[y][0], rows[y][kSide - 1]);  // One has the even pixels, and one the odd.
    }
    OPKILN_UNROLL
    for (int i = 0; i < 4; ++i)
      evenness.add_to_pixel(i, load_floats(pixels[i < 2 ? 1 : kTile][i % 2 == 0 ? 1 : kTile] + channel));
    for (int x = 0; x < kSide; ++x) {
      OPKILN_UNROLL
      for (int y = 0; y < kSide; ++y) line[y] = rows[y][x];
      Transforms<kTile>::input(line, result);
      OPKILN_UNROLL
      for (int y = 0; y < kSide; ++y) StoreU(result[y], Floats(), to + (y * kSide + x) * stride + channel);
    }
  }
  return evenness.holds();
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
      finish_any_column(epilogue, result, first_pixel + y * width, columns, filter, kLanes);
    }
  }
  for (int y = 0; y < rows; ++y) apply_curve(epilogue, first_pixel + y * width, columns, 0, job.filters);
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

template <int kTile>
float share_of(int position, int tap) {
  constexpr auto& kTaps = Transforms<kTile>::kTaps;
  return kTaps[tap / 3][position / (kTile + 2)] * kTaps[tap % 3][position % (kTile + 2)];
}

template <int kTile>
Winograd::Method method() {
  return {kTile,
          kTile,
          (kTile + 2) * (kTile + 2),
          pack_as<kTile>,
          transform_input<kTile>,
          transform_output<kTile>,
          share_of<kTile>};
}

}  // namespace

Winograd::Method method_for_squares(int64_t channels, int64_t filters) {
  return channels * filters < 256 * 256 ? method<4>() : method<2>();
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
