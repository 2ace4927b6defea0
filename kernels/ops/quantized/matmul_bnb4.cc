// Products with the 4-bit weights of bitsandbytes.
#include <bit>

#include "ops/kernel.h"
#include "ops/matrices/expanding_product.h"
#include "ops/shared/float_rows.h"

namespace opkiln {
namespace {

constexpr Declaration kMsMatMulBnb4{
    .id = "MsMatMulBnb4",
    .signature = "A B:uint8 absmax:0 -> Y",
    .attributes = {"K!:int N!:int block_size!:int quant_type!:0|1 training_mode:flag transB:1"},
    .arguments = {input(0, kSingles)}};

// FP4, and NF4: the quantiles of a normal distribution (Dettmers et al., 2023).
constexpr float kLevels[2][16] = {
    {0, 1.0F / 192, 2.0F / 3, 1, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F, -0.0F, -1.0F / 192, -2.0F / 3, -1,
     -1.0F / 3, -0.5F, -1.0F / 6, -0.25F},
    {-1, -0.69619280F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F, -0.09105004F, 0, 0.07958030F,
     0.16093020F, 0.24611230F, 0.33791524F, 0.44070983F, 0.56261700F, 0.72295684F, 1}};

// The levels of both halves of each byte, the upper first.
struct LevelPairs {
  explicit LevelPairs(const float* levels) {
    for (int byte = 0; byte < 256; ++byte) of[byte][0] = levels[byte >> 4], of[byte][1] = levels[byte & 15];
  }

  // Weights `at` up to `end`.
  void look_up(const uint8_t* bytes, int64_t at, int64_t end, float* to) const {
    if (at % 2 != 0 && at < end) *to++ = of[bytes[at++ / 2]][1];
#pragma GCC unroll 4
    for (const uint8_t *next = bytes + at / 2, *last = bytes + end / 2; next < last; to += 2)
      std::memcpy(to, of[*next++], sizeof of[0]);
    if (end % 2 != 0 && at < end) *to = of[bytes[end / 2]][0];
  }

  float of[256][2];
};

void matmul_bnb4(Context& context) {
  const auto depth = context.attributes.required<int64_t>("K"),
             columns = context.attributes.required<int64_t>("N");
  const auto block = context.attributes.required<int64_t>("block_size");
  const Tensor &a = context.inputs.plain(0), &b = context.inputs.plain(1, kUint8),
               &ranges = context.inputs.plain(2, kFloat);
  const int64_t weights = Shape{depth, columns}.count();
  require(block > 0 && std::has_single_bit(static_cast<uint64_t>(block)),
          "block_size must be a power of two");
  require(a.rank() > 0 && a.shape.back() == depth && b.count() >= (weights + 1) / 2 &&
              ranges.count() >= (weights + block - 1) / block,
          "the inputs do not fit K and N");
  Shape shape = a.shape;
  shape[a.rank() - 1] = columns;
  context.steps.run([=, x = a.as<float>(), rows = a.shape.count(0, a.rank() - 1), pairs = b.as<uint8_t>(),
                     scales = ranges.as<float>(), y = context.outputs.make(0, a.type, shape).as<float>(),
                     shift = std::countr_zero(static_cast<uint64_t>(block)),
                     levels = &context.memory.keep(LevelPairs(
                         kLevels[context.attributes.required<int64_t>("quant_type")]))](Step step) {
    const auto expand = [&](int64_t column, int64_t first, int64_t count, float* to) {
      const int64_t start = column * depth + first, end = start + count;
      levels->look_up(step.open(pairs), start, end, to);
      for (int64_t at = start, next = 0; at < end; at = next) {
        next = std::min(((at >> shift) + 1) << shift, end);
        scale_row(to + at - start, step.open(scales)[at >> shift], next - at);
      }
    };
    multiply_expanding(step, step.open(x), rows, depth, columns, step.open(y), expand);
  });
}

}  // namespace

OPKILN_KERNEL(MsMatMulBnb4, matmul_bnb4);

}  // namespace opkiln
