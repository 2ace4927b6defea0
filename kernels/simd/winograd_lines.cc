#include "simd/winograd_lines.h"

#include <cstring>

#include "simd/gemm.h"
#include "simd/winograd_outliers.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// The last position is the point at infinity.
constexpr int kPositions = 8, kFinite = kPositions - 1;
constexpr double kPoints[kFinite] = {0, 1, -1, 0.5, -0.5, 2, -2};

struct Matrices {
  // For each point, the coefficients of the polynomial that is zero at all other finite ones.
  float input[kPositions][kPositions];
  // The powers of each point, and the same over that polynomial's value there.
  float output[kFinite][kFinite], filter[kFinite][kFinite];
};

constexpr Matrices kMatrices = [] {
  Matrices matrices{};
  for (int i = 0; i < kPositions; ++i) {
    double coefficients[kPositions] = {1}, value = 1, power = 1;
    for (int other = 0; other < kFinite; ++other) {
      if (other == i) continue;
      for (int k = kFinite; k >= 0; --k)
        coefficients[k] = (k > 0 ? coefficients[k - 1] : 0) - kPoints[other] * coefficients[k];
      if (i < kFinite) value *= kPoints[i] - kPoints[other];
    }
    for (int k = 0; k < kPositions; ++k) matrices.input[i][k] = static_cast<float>(coefficients[k]);
    for (int k = 0; i < kFinite && k < kFinite; ++k, power *= kPoints[i]) {
      matrices.output[k][i] = static_cast<float>(power);
      matrices.filter[i][k] = static_cast<float>(power / value);
    }
  }
  return matrices;
}();

template <int kCount>
HWY_INLINE FloatVector blend(const float (&factors)[kCount], const FloatVector* vectors) {
  FloatVector sum = Mul(Set(Floats(), factors[0]), vectors[0]);
  OPKILN_UNROLL
  for (int i = 1; i < kCount; ++i) sum = MulAdd(Set(Floats(), factors[i]), vectors[i], sum);
  return sum;
}

// From one tap to the next.
struct Direction {
  explicit Direction(const Winograd& job)
      : down(job.height.kernel > 1 ? job.height.dilation : 0),
        across(job.width.kernel > 1 ? job.width.dilation : 0) {}

  int64_t down, across;
};

// The last vector of channels overlaps the one before it rather than run over.
bool transform_input(const Winograd& job, Winograd::Corner corner, const float* zeros, float* to,
                     int64_t stride) {
  const Direction direction(job);
  const float* pixels[kPositions];
  for (int i = 0; i < kPositions; ++i) {
    const int64_t offset = job.offset_of(corner.image, job.height.origin(corner.row) + i * direction.down,
                                         job.width.origin(corner.column) + i * direction.across);
    pixels[i] = offset >= 0 ? job.input + offset : zeros;
  }
  Evenness evenness;
  for (int64_t first = 0, channels = job.channels; first < channels; first += kLanes) {
    const int64_t channel = HWY_MIN(first, channels - kLanes);
    FloatVector line[kPositions];
    OPKILN_UNROLL
    for (int i = 0; i < kPositions; ++i) line[i] = load_floats(pixels[i] + channel);
    OPKILN_UNROLL
    for (int i = 0; i < 4; ++i) {
      evenness.add_to_whole(line[i], line[4 + i]);
      evenness.add_to_pixel(i, line[3 + i % 2]);
    }
    for (int i = 0; i < kPositions; ++i)
      StoreU(blend(kMatrices.input[i], line), Floats(), to + i * stride + channel);
  }
  return evenness.holds();
}

void transform_output(const Winograd& job, Winograd::Corner corner, const float* from, int64_t stride) {
  const Epilogue epilogue = job.epilogue;
  const Direction direction(job);
  const int outputs = job.method.tile_height * job.method.tile_width;
  for (int i = 0; i < outputs; ++i) {
    const int64_t row = corner.row + i * direction.down, column = corner.column + i * direction.across;
    if (row >= job.height.output || column >= job.width.output) break;
    const int64_t pixel = (corner.image * job.height.output + row) * job.width.output + column;
    for (int64_t first = 0, filters = job.filters; first < filters; first += kLanes) {
      const int64_t filter = HWY_MIN(first, filters - kLanes);
      FloatVector line[kFinite];
      OPKILN_UNROLL
      for (int k = 0; k < kFinite; ++k) line[k] = load_floats(from + k * stride + filter);
      FloatVector result[] = {blend(kMatrices.output[i], line)};
      if (i + 1 == outputs) result[0] = Add(result[0], load_floats(from + kFinite * stride + filter));
      finish_any_column(epilogue, result, pixel, 1, filter, kLanes);
    }
    apply_curve(epilogue, pixel, 1, 0, job.filters);
  }
}

// Two vectors of filters at a time, which is a row of a panel.
void pack_filters(const Winograd& job, const char* bank, float* packed) {
  constexpr int kWidth = 2 * kLanes;
  const int64_t count = job.height.kernel * job.width.kernel, stride = packed_size(job.channels, job.filters);
  for (int64_t first = 0; first < job.filters; first += kWidth) {
    HWY_ALIGN float taps[kFinite][kWidth] = {};
    for (int64_t channel = 0; channel < job.channels; ++channel, packed += kWidth) {
      for (int64_t i = 0; i < HWY_MIN(kWidth, job.filters - first); ++i) {
        for (int tap = 0; tap < count; ++tap)
          std::memcpy(&taps[tap][i], bank + 4 * (count * ((first + i) * job.channels + channel) + tap), 4);
      }
      for (int half = 0; half < kWidth; half += kLanes) {
        FloatVector line[kFinite];
        for (int tap = 0; tap < kFinite; ++tap) line[tap] = load_floats(taps[tap] + half);
        for (int i = 0; i < kPositions; ++i)
          StoreU(i < kFinite ? blend(kMatrices.filter[i], line) : line[count - 1], Floats(),
                 packed + i * stride + half);
      }
    }
  }
}

// Lagrange's interpolation.
float share_of(int position, int tap) { return position < kFinite ? kMatrices.input[position][tap] : 0; }

}  // namespace

Winograd::Method method_for_lines(int64_t kernel_height, int64_t kernel_width) {
  const auto side = [](int64_t taps) { return taps > 1 ? kPositions + 1 - static_cast<int>(taps) : 1; };
  return {side(kernel_height), side(kernel_width), kPositions, pack_filters,
          transform_input,     transform_output,   share_of};
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
