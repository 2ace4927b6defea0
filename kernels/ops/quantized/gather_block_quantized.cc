// Gather from a table, usually of embeddings, that is quantised in blocks along one axis.
#include <bit>

#include "base/vectorize.h"
#include "ops/kernel.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

constexpr Declaration kMsGatherBlockQuantized{
    .id = "MsGatherBlockQuantized",
    .signature = "data indices:int32|int64 scales:float zero_points?:0 -> output:2",
    .attributes = {"bits:2|4|8 block_size:int gather_axis:int quantize_axis:int"},
    .arguments = {any_input(0, kUint8 | kInt4 | kUint4)}};

// The table seen as [before, length, after], where `length` is that of the quantised axis.
struct Table {
  Source<uint8_t> levels, zero_points;
  Source<float> scales;
  int64_t length, after, block_size, blocks;
  int64_t zero_point_blocks;  // `blocks`, padded to whole bytes.
  int bits;                   // That an element takes in memory.
  int flip;                   // Makes signed bytes unsigned, in the same order.
  int usual_zero_point;

  int element(const uint8_t* bytes, int64_t index) const {
    return (bytes[index * bits >> 3] >> (index * bits & 7) & ((1 << bits) - 1)) ^ flip;
  }

  // Goes in runs of elements that share a scale.
  [[gnu::flatten]] void dequantize(Step step, int64_t start, int64_t count, float* to) const {
    const Table table = *this;
    const uint8_t* bytes = step.open(levels);
    for (const int64_t end = start + count; start < end;) {
      const int64_t outer = start / after / length;
      const int64_t position = start / after % length;
      const int64_t block = position / block_size;
      const int64_t block_end = (block + 1) * block_size < length ? (block + 1) * block_size : length;
      const int64_t run = after != 1                           ? 1
                          : block_end - position < end - start ? block_end - position
                                                               : end - start;
      const float scale = step.open(scales)[(outer * blocks + block) * after + start % after];
      const int zero_point =
          zero_points != nullptr
              ? element(step.open(zero_points), (outer * zero_point_blocks + block) * after + start % after)
              : usual_zero_point;
      if (bits == 8) {
        vectorized(run, [=](int64_t i) {
          to[i] = scale * static_cast<float>((bytes[start + i] ^ table.flip) - zero_point);
        });
      } else {
        for (int64_t i = 0; i < run; ++i)
          to[i] = scale * static_cast<float>(table.element(bytes, start + i) - zero_point);
      }
      start += run;
      to += run;
    }
  }
};

// Only uint8 is packed, along its last axis: 4-bit types have a byte for each element here. Sets `shape` to
// that of the elements.
Table table_of(Context& context, Shape& shape) {
  const Tensor& data = context.inputs.table(0);
  if (!(kUint8 | kInt4 | kUint4).contains(data.type)) fail_excluded(data.type);
  const int64_t bits = data.type == kUint8 ? context.attributes.get<int64_t>("bits", 4) : 8;
  const auto block_size = context.attributes.get<int64_t>("block_size", 128);
  const int axis = data.shape.axis(context.attributes.get<int64_t>("quantize_axis", 1));

  require(bits == 8 || axis == data.rank() - 1, "packed data must be quantised along its last axis");
  require(block_size >= 16 && std::has_single_bit<uint64_t>(block_size),
          "block_size must be a power of 2, from 16 on");
  const int64_t per_byte = 8 / bits;
  shape = data.shape;
  shape[axis] *= per_byte;
  Shape blocked = shape;
  const int64_t blocks = blocked[axis] = (shape[axis] + block_size - 1) / block_size;
  const Source<float> scales = shaped_input(context, 2, kFloat, blocked).as<float>();
  blocked[axis] = (blocks + per_byte - 1) / per_byte;
  const int flip = data.type == kInt4 ? 128 : 0;
  return {.levels = data.as<uint8_t>(),
          .zero_points =
              context.inputs.has(3) ? shaped_input(context, 3, data.type, blocked).as<uint8_t>() : nullptr,
          .scales = scales,
          .length = shape[axis],
          .after = shape.count(axis + 1, shape.rank()),
          .block_size = block_size,
          .blocks = blocks,
          .zero_point_blocks = blocked[axis] * per_byte,
          .bits = static_cast<int>(bits),
          .flip = flip,
          .usual_zero_point = data.type == kUint8 ? 1 << (bits - 1) : flip};
}

void gather_block_quantized(Context& context) {
  Shape source;
  const Table table = table_of(context, source);
  const Tensor& indices = context.inputs.plain(1);
  require(kIndexes.contains(indices.type), "the indices must be of type int32 or int64");
  const int axis = source.axis(context.attributes.get<int64_t>("gather_axis", 0));
  const int64_t size = source[axis];
  const int64_t count = indices.count();
  const int64_t inner = source.count(axis + 1, source.rank());
  Shape shape = source;
  shape.erase(axis);
  for (int i = 0; i < indices.rank(); ++i) shape.insert(axis + i, indices.shape[i]);
  const auto y = context.outputs.make(0, context.inputs.value(2).type, shape).as<float>();
  const auto rows = context.memory.temporary<int64_t>(count);
  context.steps.run([=](Step step) {
    for (int64_t i = 0; i < count; ++i)
      step.open(rows)[i] = resolve_index(Contents(step, indices).integer(i), size);
  });
  context.steps.run_parallel(
      source.count(0, axis) * count, 2 * inner, [=](Step step, int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i)
          table.dequantize(step, (i / count * size + step.open(rows)[i % count]) * inner, inner,
                           step.open(y) + i * inner);
      });
}

}  // namespace

OPKILN_KERNEL(MsGatherBlockQuantized, gather_block_quantized);

}  // namespace opkiln
