#include "simd/narrow_groups.h"

#include "simd/panels.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

constexpr int kRows = 8, kRowsInBlock = 16 * kRows;

// How a vector of channels comes from the image: it has a channel for each filter; it is rearranged; or
// besides, a pixel has too few to fill it.
enum class Reading { kAsItIs, kPicked, kPickedFromFew };

// Some filters, and the channels that they read.
struct Strip {
  int64_t column, channel;
  int columns;
  HWY_ALIGN int32_t picks[kLanes];  // For each filter, the first channel of its group among those.
};

template <Reading kReading>
HWY_NOINLINE void multiply_rows(const Product& product, const Strip& strip, int64_t channels, int64_t row) {
  const Floats d;
  const auto present = FirstN(d, HWY_MIN(channels, kLanes));
  const char* starts[kRows];
  FloatVector sums[kRows];
  OPKILN_UNROLL
  for (int r = 0; r < kRows; ++r) starts[r] = row_start(product, row + r), sums[r] = Zero(d);
  const float* weights = product.b + strip.column;
  for (int64_t run = 0; run < product.runs; ++run) {
    const int64_t offset = run_offset(product, run) + 4 * strip.channel;
    for (int k = 0; k < (kReading == Reading::kAsItIs ? 1 : product.run_length);
         ++k, weights += product.columns) {
      const auto picks = IndicesFromVec(d, Add(load_words(strip.picks), Set(Ints(), k)));
      const FloatVector weight = load_floats(weights);
      OPKILN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const auto* pixel = reinterpret_cast<const float*>(starts[r] + offset);
        const FloatVector input =
            kReading == Reading::kPickedFromFew ? load_first(pixel, present) : load_floats(pixel);
        sums[r] =
            MulAdd(kReading == Reading::kAsItIs ? input : TableLookupLanes(input, picks), weight, sums[r]);
      }
    }
  }
  finish_any_column(product.epilogue, sums, row, static_cast<int>(HWY_MIN(product.rows - row, kRows)),
                    strip.column, strip.columns);
}

void multiply_block(const Product& product, GroupSize group, int64_t first, int64_t last) {
  const int64_t columns = product.columns, channels = columns / group.filters * group.channels;
  const int64_t width =
      group.channels == 1 ? kLanes : kLanes / HWY_MAX(group.channels, group.filters) * group.filters;
  const bool is_as_it_is = group.channels == 1 && group.filters == 1 && channels >= kLanes;
  const auto multiply = is_as_it_is         ? multiply_rows<Reading::kAsItIs>
                        : channels < kLanes ? multiply_rows<Reading::kPickedFromFew>
                                            : multiply_rows<Reading::kPicked>;
  for (int64_t next = 0; next < columns; next += width) {
    // The last vector of channels overlaps the one before it rather than run over.
    Strip strip = {.column = is_as_it_is ? HWY_MIN(next, columns - kLanes) : next};
    strip.channel = HWY_MAX(HWY_MIN(strip.column / group.filters * group.channels, channels - kLanes), 0);
    strip.columns = static_cast<int>(HWY_MIN(columns - strip.column, width));
    for (int lane = 0; !is_as_it_is && lane < strip.columns; ++lane)
      strip.picks[lane] =
          static_cast<int32_t>((strip.column + lane) / group.filters * group.channels - strip.channel);
    for (int64_t row = first; row < last; row += kRows) multiply(product, strip, channels, row);
  }
  apply_curve(product.epilogue, first, last - first, 0, columns);
}

}  // namespace

bool is_narrow(GroupSize group) {
  return group.channels > 0 && group.filters > 0 &&
         (group.channels == 1 || 2 * HWY_MAX(group.channels, group.filters) <= kLanes);
}

void multiply_narrow_groups(Step step, const Product& product, GroupSize group) {
  // A block's inputs stay in the cache from one strip to the next.
  const int64_t rows = HWY_MIN(kRowsInBlock, (8192 / product.columns + kRows) / kRows * kRows);
  step.parallel_for((product.rows + rows - 1) / rows,
                    2 * rows * product.runs * product.run_length * (product.columns / kLanes + 1),
                    [&](Step, int64_t first, int64_t last) {
                      for (; first < last; ++first)
                        multiply_block(product, group, first * rows,
                                       HWY_MIN((first + 1) * rows, product.rows));
                    });
}

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
