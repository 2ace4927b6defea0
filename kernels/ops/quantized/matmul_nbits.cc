// MatMul with block-quantised weights. It computes in float, but for 4 or 8 bits at accuracy_level 4, which
// allows it to round the activations to 8 bits.
#include <algorithm>
#include <bit>

#include "ops/kernel.h"
#include "ops/matrices/output_stage.h"
#include "ops/shared/float_rows.h"
#include "ops/shared/shaped_input.h"
#include "ops/shared/thread_memory.h"
#include "simd/block_quantized.h"
#include "simd/gemm.h"

namespace opkiln {
namespace {

constexpr Declaration kMsMatMulNBits{
    .id = "MsMatMulNBits",
    .signature = "A B:uint8 scales:0 zero_points?:uint8|0 g_idx?:int32@1 bias?:0 -> Y",
    .attributes = {"K!:int N!:int accuracy_level:0|1|2|3|4 bits:2|4|8 block_size!:int weight_prepacked:0"},
    .arguments = {input(0, kSingles)}};

constexpr int kGroups = 4;

// With more rows than this, it pays to expand each panel to floats.
constexpr int64_t kMostLoneRows = 2;

float float_at(Step step, Source<void> floats, int64_t index) {
  float value = 0;
  std::memcpy(&value, step.open(floats.as<const char>()) + index * sizeof value, sizeof value);
  return value;
}

// The weights as a model has them: column after column, at any alignment.
struct Columns {
  simd::BlockQuantized layout;
  int64_t count;
  Source<uint8_t> levels;
  Source<void> scales, zero_points;
  bool packs_zero_points;  // As the levels are packed, each column in whole bytes. Otherwise they are floats.
  Constancy constancy;

  int64_t zero_point_bytes() const { return (layout.blocks * layout.bits + 7) / 8; }

  float zero_point(Step step, int64_t column, int64_t block) const {
    if (!packs_zero_points) return float_at(step, zero_points, column * layout.blocks + block);
    const int64_t bit = block * layout.bits;
    const int byte = step.open(zero_points.as<const uint8_t>())[column * zero_point_bytes() + bit / 8];
    return static_cast<float>(byte >> bit % 8 & ((1 << layout.bits) - 1));
  }

  float weight(Step step, int64_t row, int64_t column, int64_t block) const {
    const int64_t bit = (column * layout.blocks * layout.block_size + row) * layout.bits;
    const auto level = static_cast<float>(step.open(levels)[bit / 8] >> bit % 8 & ((1 << layout.bits) - 1));
    const float zero =
        layout.has_zero_points ? zero_point(step, column, block) : static_cast<float>(1 << (layout.bits - 1));
    return (level - zero) * float_at(step, scales, column * layout.blocks + block);
  }

  void operator()(Step step, uint32_t* panels) const {
    const int64_t width = simd::block_panel_width();
    const int64_t rows = layout.block_rows();
    const uint8_t* from = step.open(levels);
    for (int64_t column = 0; column < count; ++column) {
      uint32_t* to = panels + column / width * layout.blocks * rows * width + column % width;
      for (int64_t block = 0; block < layout.blocks; ++block, to += rows * width) {
        to[0] = std::bit_cast<uint32_t>(float_at(step, scales, column * layout.blocks + block));
        if (layout.has_zero_points) to[width] = std::bit_cast<uint32_t>(zero_point(step, column, block));
        for (int64_t row = layout.header_rows(); row < rows; ++row, from += 4)
          std::memcpy(to + row * width, from, 4);
      }
    }
  }
};

Columns columns_of(Context& context, int64_t depth, int64_t columns) {
  const auto bits = context.attributes.get<int64_t>("bits", 4);
  const auto block_size = context.attributes.required<int64_t>("block_size");

  require(block_size >= 16 && std::has_single_bit<uint64_t>(block_size),
          "block_size must be a power of 2, from 16 on");

  simd::BlockQuantized b = {nullptr, (depth + block_size - 1) / block_size, block_size,
                            static_cast<int>(bits), context.inputs.has(3)};
  Constancy constancy = Constancy::kWeight;
  const auto elements = [&](int index, ElementType type, const Shape& shape) {
    const Tensor& tensor = context.inputs.to_pack(index, type);
    if (tensor.count() != shape.count()) fail("input %d does not fit K, N, bits and block_size", index);
    constancy = std::min(constancy, tensor.constancy);
    return tensor.data;
  };
  Columns source = {.layout = b,
                    .count = columns,
                    .levels = elements(1, kUint8, {columns, b.blocks, block_size / 8, bits}).as<uint8_t>(),
                    .scales = elements(2, kFloat, {columns, b.blocks})};
  if (b.has_zero_points) {
    source.packs_zero_points = context.inputs.info(3).type == kUint8;
    source.zero_points = source.packs_zero_points ? elements(3, kUint8, {columns, source.zero_point_bytes()})
                                                  : elements(3, kFloat, {columns, b.blocks});
  }
  source.constancy = constancy;
  return source;
}

struct PackedColumns {
  simd::BlockQuantized opened(Step step) const {
    simd::BlockQuantized b = layout;
    b.panels = step.open(packed);
    return b;
  }

  simd::BlockQuantized layout;
  Source<uint32_t> packed;
};

PackedColumns pack_weights(Context& context, const Columns& source, int64_t panels) {
  const simd::BlockQuantized& b = source.layout;
  return {b, context.memory.pack<uint32_t>(
                 source.constancy, panels * b.blocks * b.block_rows() * simd::block_panel_width(), source)};
}

// With g_idx each row names the block whose scale it has, so the panels' blocks do not serve. Such weights
// are expanded to floats.
void multiply_regrouped(Context& context, const Columns& source, int64_t depth, PlannedProduct product) {
  const Tensor& groups = context.inputs.plain(kGroups, kInt32);
  require(groups.count() >= depth, "g_idx needs an entry for each row");
  const Handle<float> row_memory = context.memory.scratch<float>(source.count);
  const auto expand = [=, blocks = groups.as<int32_t>()](Step step, float* packed) {
    float* row = step.open(row_memory);
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t block = step.open(blocks)[k];
      require(block >= 0 && block < source.layout.blocks, "an entry of g_idx is out of range");
      for (int64_t column = 0; column < source.count; ++column)
        row[column] = source.weight(step, k, column, block);
      simd::pack(row, 0, 1, k, 1, depth, source.count, packed);
    }
  };
  product.b = context.memory.pack<float>(shorter(source.constancy, groups.constancy),
                                         simd::packed_size(depth, source.count), expand);
  context.steps.run([product](Step step) { simd::multiply(step, open(step, product)); });
}

struct Product {
  PackedColumns b;
  Source<float> a;  // Its rows are padded to whole blocks.
  Source<float> block_sums, bias;
  Handle<float> y;
  int64_t rows, columns;

  int64_t depth() const { return b.layout.blocks * b.layout.block_size; }

  void multiply_lone_rows(Step step, int64_t panel, int64_t first, int64_t count, float* sums) const {
    for (int64_t row = 0; row < rows; ++row) {
      simd::multiply_row(step, step.open(a) + row * depth(), step.open(block_sums) + row * b.layout.blocks,
                         b.opened(step), panel, sums);
      store(step, sums, row, first, count);
    }
  }

  // A last panel is multiplied whole, as a narrow matrix would have to be packed in another way.
  void multiply_expanded(Step step, int64_t panel, int64_t first, int64_t count, float* packed) const {
    const int64_t width = simd::block_panel_width();
    float* spare = packed + depth() * width;
    simd::expand_panel(step, b.opened(step), panel, packed);
    simd::Product product = {.a = step.open(a),
                             .rows = rows,
                             .row_step = 4 * depth(),
                             .run_length = depth(),
                             .b = packed,
                             .columns = width};
    if (count == width) {
      product.epilogue =
          simd::Epilogue{.shift = step.open(bias), .result = step.open(y), .row_stride = columns}.from(0,
                                                                                                       first);
      return simd::multiply(step, product);
    }
    product.epilogue = {.result = spare, .row_stride = width};
    simd::multiply(step, product);
    for (int64_t row = 0; row < rows; ++row) store(step, spare + row * width, row, first, count);
  }

  void store(Step step, const float* sums, int64_t row, int64_t first, int64_t count) const {
    const float* terms = step.open(bias);
    float* to = step.open(y) + row * columns + first;
    for (int64_t i = 0; i < count; ++i) to[i] = sums[i] + (terms != nullptr ? terms[first + i] : 0);
  }

  void operator()(Step step, int64_t first, int64_t last, float* memory) const {
    const int64_t width = simd::block_panel_width();
    for (int64_t panel = first; panel < last; ++panel) {
      const int64_t count = std::min(width, columns - panel * width);
      if (block_sums != nullptr) {
        multiply_lone_rows(step, panel, panel * width, count, memory);
      } else {
        multiply_expanded(step, panel, panel * width, count, memory);
      }
    }
  }
};

// `a` has rows of whole blocks.
void multiply_in_integers(Context& context, Source<float> a, int64_t rows, const PackedColumns& packed,
                          int64_t panels, const PlannedEpilogue& planned) {
  const simd::BlockQuantized b = packed.layout;
  const int64_t depth = b.blocks * b.block_size, size = simd::rounded_row_bytes(b);
  const Handle<char> rounded = context.memory.temporary<char>(Shape{rows, size}.count());
  context.steps.run_parallel(rows, depth, [=](Step step, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row)
      simd::round_row(step.open(a) + row * depth, b, step.open(rounded) + row * size);
  });
  context.steps.run_parallel(panels, (rows + 2) * depth * 4, [=](Step step, int64_t first, int64_t last) {
    const simd::BlockQuantized weights = packed.opened(step);
    const simd::Epilogue epilogue = open(step, planned);
    for (int64_t panel = first; panel < last; ++panel)
      simd::multiply_rounded(step, step.open(rounded), rows, weights, panel, epilogue.row_stride, epilogue);
  });
}

// The rows of `a`, with zeros after each up to a length of `padded`.
Source<float> padded_rows(Context& context, const Tensor& a, int64_t rows, int64_t padded) {
  const int64_t depth = a.shape.back();
  if (padded == depth) return a.as<float>();
  const Shape shape = {rows, padded};
  const View all = view_of(context.memory.temporary<float>(shape.count()), sizeof(float), shape);
  context.steps.copy(all.slice(1, 0, depth), view_of(a.data, sizeof(float), {rows, depth}));
  context.steps.clear(all.slice(1, depth, padded - depth));
  return all.data.as<float>();
}

void matmul_nbits(Context& context) {
  const Tensor& a = context.inputs.plain(0, kFloat);
  const auto depth = context.attributes.required<int64_t>("K");
  const auto columns = context.attributes.required<int64_t>("N");
  require(a.rank() >= 1 && a.shape.back() == depth && Shape{depth, columns}.count() > 0,
          "K and N must be positive, and K the size of the input's last axis");
  const int64_t width = simd::block_panel_width();
  const int64_t panels = (columns + width - 1) / width;
  const int64_t rows = a.count() / depth;
  Shape shape = a.shape;
  shape[a.rank() - 1] = columns;
  const Columns source = columns_of(context, depth, columns);
  const Source<float> bias = optional_floats(context, 5, {columns});
  const int64_t padded = source.layout.blocks * source.layout.block_size;
  if (source.layout.bits >= 4 && context.attributes.get<int64_t>("accuracy_level", 0) == 4 &&
      !context.inputs.has(kGroups)) {
    OutputStage stage(context.outputs.make(0, a.type, shape), columns);
    if (bias != nullptr) stage.add(context, context.inputs.plain(5));
    const Source<float> whole_blocks = padded_rows(context, a, rows, padded);
    return describe_product(context, "product of blocks", stage,
                            [=](Context& later, const PlannedEpilogue& epilogue) {
                              multiply_in_integers(later, whole_blocks, rows,
                                                   pack_weights(later, source, panels), panels, epilogue);
                            });
  }
  const Handle<float> y = context.outputs.make(0, a.type, shape).as<float>();
  if (context.inputs.has(kGroups)) {
    return multiply_regrouped(context, source, depth,
                              {.a = a.data,
                               .rows = rows,
                               .row_step = 4 * depth,
                               .run_length = depth,
                               .columns = columns,
                               .epilogue = {.shift = bias, .result = y, .row_stride = columns}});
  }
  Product product = {.b = pack_weights(context, source, panels),
                     .a = padded_rows(context, a, rows, padded),
                     .bias = bias,
                     .y = y,
                     .rows = rows,
                     .columns = columns};
  if (rows <= kMostLoneRows) {
    const auto sums = context.memory.scratch<float>(rows * source.layout.blocks);
    product.block_sums = sums;
    context.steps.run([=, from = product.a, size = source.layout.block_size,
                       count = rows * source.layout.blocks](Step step) {
      for (int64_t block = 0; block < count; ++block)
        step.open(sums)[block] = sum_of_row(step.open(from) + block * size, size);
    });
  }
  run_with_thread_memory<float>(context, panels, (rows + 2) * depth * 4,
                                rows <= kMostLoneRows ? width : (product.depth() + rows) * width, product);
}

}  // namespace

OPKILN_KERNEL(MsMatMulNBits, matmul_nbits);

}  // namespace opkiln
