#include "ops/elementwise/combination.h"

namespace opkiln {

int64_t combine_blocks(const Plane& plane, uint32_t sizes, BlockLoop loop) {
  const int64_t count = plane.columns / kVectorBlock * kVectorBlock;
  if (count == 0 || plane.is_repeated(0)) return 0;
  for (int64_t row = 0; row < plane.rows; ++row) {
    Blocks blocks[kMaxOperands];
    uint64_t copies[kMaxOperands][kVectorBlock];
    int operand = 0;
    for (uint32_t rest = sizes; rest != 0; rest >>= 8, ++operand) {
      const int size = static_cast<uint8_t>(rest);
      const char* first = plane.row<char>(operand, row);
      const int64_t step = plane.operands[operand].column_step;
      blocks[operand] = {first, step * kVectorBlock};
      if (step == size) continue;
      if (step != 0) return 0;
      const uint64_t word = repeated(first, size);
#pragma omp simd
      for (int lane = 0; lane < kVectorBlock; ++lane) copies[operand][lane] = word;
      blocks[operand].data = reinterpret_cast<const char*>(copies[operand]);
    }
    loop(plane.parameters, plane.row<char>(0, row), count, blocks + 1);
  }
  return count;
}

}  // namespace opkiln
