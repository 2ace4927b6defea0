#include "simd/byte_arithmetic.h"

#include <cstring>

#include "simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace opkiln::simd {
namespace {

// Operands that are not dense go through buffers of this many bytes, as does the end of a row.
constexpr int kPiece = 512;
constexpr int kStep = 4 * kLanes;

HWY_INLINE FloatVector apply(const ByteSum& sum, FloatVector a, FloatVector b) {
  const Floats d;
  return MulAdd(a, Set(d, sum.a_ratio), MulAdd(b, Set(d, sum.b_ratio), Set(d, sum.offset)));
}

HWY_INLINE FloatVector apply(const ByteProduct& product, FloatVector a, FloatVector b) {
  const Floats d;
  return MulAdd(Mul(Sub(a, Set(d, product.a_zero)), Sub(b, Set(d, product.b_zero))), Set(d, product.ratio),
                Set(d, product.offset));
}

// Goes in whole vectors, taking each word apart by shifts, which are cheaper than shuffles. Signed bytes are
// handled as unsigned ones 128 higher.
template <class Function>
HWY_NOINLINE void combine(const Function function, uint8_t* y, const uint8_t* a, const uint8_t* b,
                          int64_t count) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const Floats d;
  const Ints ints;
  const hn::Repartition<uint8_t, Ints> bytes;
  const float bias = function.is_signed ? 128 : 0;
  const auto flip = Set(bytes, function.is_signed ? 128 : 0);
  const IntVector low_byte = Set(ints, 255);
  for (int64_t i = 0; i < count; i += kStep) {
    IntVector left = BitCast(ints, Xor(LoadU(bytes, a + i), flip));
    IntVector right = BitCast(ints, Xor(LoadU(bytes, b + i), flip));
    IntVector packed = Zero(ints);
    OPKILN_UNROLL
    for (int part = 0; part < 4; ++part, left = hn::ShiftRight<8>(left), right = hn::ShiftRight<8>(right)) {
      const FloatVector exact = apply(function, Sub(ConvertTo(d, And(left, low_byte)), Set(d, bias)),
                                      Sub(ConvertTo(d, And(right, low_byte)), Set(d, bias)));
      const FloatVector bounded = Min(Max(exact, Set(d, -bias)), Set(d, 255 - bias));
      const IntVector rounded = And(BitCast(ints, Add(bounded, Set(d, kRounder))), low_byte);
      packed = Or(packed, ShiftLeftSame(rounded, 8 * part));
    }
    StoreU(BitCast(bytes, packed), bytes, y + i);
  }
}

HWY_NOINLINE const uint8_t* dense(const uint8_t* from, int64_t step, int64_t count, uint8_t* buffer) {
  if (step == 1 && count % kStep == 0) return from;
  if (step == 0) return static_cast<uint8_t*>(std::memset(buffer, *from, count));
  if (step == 1) return static_cast<uint8_t*>(std::memcpy(buffer, from, count));
  for (int64_t i = 0; i < count; ++i) buffer[i] = from[i * step];
  return buffer;
}

template <class Function>
void combine_plane(const Plane& plane) {
  const auto function = *static_cast<const Function*>(plane.parameters);
  uint8_t buffers[3][kPiece] = {};
  for (int64_t row = 0; row < plane.rows; ++row) {
    for (int64_t done = 0, count = 0; done < plane.columns; done += count) {
      count = HWY_MIN(plane.columns - done, kPiece);
      if (count > kStep) count -= count % kStep;
      const auto input = [&](int i) {
        return dense(&plane.at<uint8_t>(i, row, done), plane.operands[i].column_step, count, buffers[i]);
      };
      const bool direct = plane.is_dense<uint8_t>(0) && count % kStep == 0;
      combine(function, direct ? &plane.at<uint8_t>(0, row, done) : buffers[0], input(1), input(2), count);
      for (int64_t i = 0; !direct && i < count; ++i) plane.at<uint8_t>(0, row, done + i) = buffers[0][i];
    }
  }
}

}  // namespace

void add_bytes(const Plane& plane) { combine_plane<ByteSum>(plane); }
void multiply_bytes(const Plane& plane) { combine_plane<ByteProduct>(plane); }

}  // namespace opkiln::simd
HWY_AFTER_NAMESPACE();
