#include "simd/winograd_outliers.h"

#include <limits>

#include "simd/gemm.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

constexpr int kMostPositions = 36;

// The pixels of a tile, row by row, and those of its outputs that lie within the image.
struct Tile {
  Tile(const Winograd& job, Winograd::Corner corner, const float* zeros)
      : kernel_width(static_cast<int>(job.width.kernel)),
        taps(static_cast<int>(job.height.kernel) * kernel_width),
        side(job.method.tile_width + kernel_width - 1) {
    for (int i = 0; i < job.method.positions; ++i) {
      const int64_t row = corner.row + i / side * job.height.dilation;
      const int64_t column = corner.column + i % side * job.width.dilation;
      const int64_t offset = job.offset_of(corner.image, job.height.origin(row), job.width.origin(column));
      pixels[i] = offset >= 0 ? job.input + offset : zeros;
      if (i / side < job.method.tile_height && i % side < job.method.tile_width && row < job.height.output &&
          column < job.width.output) {
        outputs[count++] = {i, (corner.image * job.height.output + row) * job.width.output + column};
      }
    }
  }

  int position_of(int output, int tap) const {
    return outputs[output].corner + tap / kernel_width * side + tap % kernel_width;
  }

  struct Output {
    int corner;  // Of its window, among the pixels.
    int64_t row_of_result;
  };

  int kernel_width, taps, side, count = 0;
  const float* pixels[kMostPositions];
  Output outputs[kMostPositions];
};

float energy_of(const float* pixel, int64_t channels) {
  FloatVector sum = Zero(Floats());
  for (int64_t first = 0; first < channels; first += kLanes) {
    const FloatVector x = load_floats(pixel + HWY_MIN(first, channels - kLanes));
    sum = MulAdd(x, x, sum);
  }
  return GetLane(SumOfLanes(Floats(), sum));
}

// As many sums as fit the registers beside their operands.
constexpr int kOutputsAtOnce = 8;

// Adds the products of one tap. `bank` is at a vector of filters within the first position's weights.
void add_tap(const Winograd& job, const Tile& tile, int first_output, int tap, const float* bank,
             FloatVector (&sums)[kOutputsAtOnce]) {
  struct Term {
    const float* weights;
    float share;
  } terms[kMostPositions];
  Term* end = terms;
  for (int position = 0; position < job.method.positions; ++position) {
    *end = {bank + position * packed_size(job.channels, job.filters), job.method.share_of(position, tap)};
    if (end->share != 0) ++end;
  }
  const float* pixels[kOutputsAtOnce];
  for (int i = 0; i < kOutputsAtOnce; ++i)
    pixels[i] = tile.pixels[tile.position_of(HWY_MIN(first_output + i, tile.count - 1), tap)];
  const Floats d;
  for (int64_t channel = 0; channel < job.channels; ++channel) {
    FloatVector weight = Zero(d);
    for (const Term* term = terms; term != end; ++term)
      weight = MulAdd(Set(d, term->share), load_floats(term->weights + channel * 2 * kLanes), weight);
    OPKILN_UNROLL
    for (int i = 0; i < kOutputsAtOnce; ++i) sums[i] = MulAdd(Set(d, pixels[i][channel]), weight, sums[i]);
  }
}

}  // namespace

bool has_outlier(const Winograd& job, Winograd::Corner corner, const float* zeros) {
  const Tile tile(job, corner, zeros);
  float energies[kMostPositions], greatest = 0;
  for (int i = 0; i < job.method.positions; ++i) {
    energies[i] = energy_of(tile.pixels[i], job.channels);
    if (!(energies[i] <= std::numeric_limits<float>::max())) return true;
    greatest = HWY_MAX(greatest, energies[i]);
  }
  for (int output = 0; output < tile.count; ++output) {
    float own = 0;
    for (int tap = 0; tap < tile.taps; ++tap) own = HWY_MAX(own, energies[tile.position_of(output, tap)]);
    // A window of zeros has no size of its own, and is held to that of ordinary numbers.
    if (greatest > kMostContrast * (own > 0 ? own : 1)) return true;
  }
  return false;
}

void convolve_directly(const Winograd& job, Winograd::Corner corner, const float* zeros) {
  const Tile tile(job, corner, zeros);
  for (int first = 0; first < tile.count; first += kOutputsAtOnce) {
    for (int64_t filter = 0; filter < job.filters; filter += kLanes) {
      const int64_t in_panel = filter % (2 * kLanes), filters = HWY_MIN(job.filters - filter, kLanes);
      const float* bank = job.weights + (filter - in_panel) * job.channels + in_panel;
      FloatVector sums[kOutputsAtOnce];
      for (FloatVector& sum : sums) sum = Zero(Floats());
      for (int tap = 0; tap < tile.taps; ++tap) add_tap(job, tile, first, tap, bank, sums);
      for (int i = 0; i < HWY_MIN(kOutputsAtOnce, tile.count - first); ++i) {
        const int64_t row = tile.outputs[first + i].row_of_result;
        finish_column(job.epilogue, &sums[i], false, row, 1, filter, static_cast<int>(filters));
        apply_curve(job.epilogue, row, 1, filter, filters);
      }
    }
  }
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
