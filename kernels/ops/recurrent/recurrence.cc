#include "ops/recurrent/recurrence.h"

#include "base/failure.h"
#include "ops/shared/shaped_input.h"
#include "simd/gemm.h"

namespace opkiln {
namespace {

void project(Step step, const Projection& projection, Rows to, Rows from, int64_t count, bool adds) {
  float* result = step.open(to.data);
  simd::multiply(step, {.a = step.open(from.data),
                        .rows = count,
                        .row_step = from.stride * int64_t{sizeof(float)},
                        .run_length = projection.depth,
                        .b = step.open(projection.weights.as<const float>()),
                        .columns = projection.columns,
                        .epilogue = {.shift = step.open(projection.bias),
                                     .residual = adds ? result : nullptr,
                                     .result = result,
                                     .row_stride = to.stride}});
}

struct GatesOfWeights {
  int input, direction, first;
};

struct PassStep {
  Pass pass;
  Projection input;
  Cell cell;
  Rows x;
  Handle<float> sums;
  Handle<char> y;
  int64_t y_time_step, y_row_step;  // In bytes.
  int64_t steps;
  bool batch_first, reversed;

  void operator()(Step step) const {
    const int32_t* lengths = step.open(pass.lengths);
    for (int64_t row = 0; lengths != nullptr && row < pass.batch; ++row) {
      require(lengths[row] >= 0 && lengths[row] <= steps, "a sequence's length is out of range");
    }
    const int64_t width = input.columns;
    input.set(step, {sums, width}, x, steps * pass.batch);
    for (int64_t done = 0; done < steps; ++done) {
      const int64_t time = reversed ? steps - 1 - done : done;
      cell(step, pass,
           batch_first ? Rows{sums + time * width, steps * width}
                       : Rows{sums + time * pass.batch * width, width},
           time);
      for (int64_t row = 0; y != nullptr && row < pass.batch; ++row) {
        if (!pass.runs(step, row, time)) continue;
        std::memcpy(step.open(y) + time * y_time_step + row * y_row_step, step.open(pass.hidden[row]),
                    pass.size * sizeof(float));
      }
    }
  }
};

}  // namespace

Recurrence::Recurrence(Context& context, int gates, std::span<const Gate::Curve> curves)
    : context_(context),
      x_(context.inputs.plain(0, kFloat)),
      gate_count_(gates),
      curves_(static_cast<int>(curves.size())),
      batch_first_(context.attributes.flag("layout")) {
  if (is_rare(context.attributes, [&](int index) { return context.inputs.has(index); }))
    require_extra<Extra::kRareCells>();
  const int direction = context.attributes.choice("direction");
  const Shape& r = context.inputs.info(kR).shape;
  require(x_.rank() == 3 && r.rank() == 3, "X and R need three axes");
  directions_ = direction == 2 ? 2 : 1;
  reversed_ = direction == 1;
  steps_ = x_.shape[batch_first_ ? 1 : 0];
  batch_ = x_.shape[batch_first_ ? 0 : 1];
  size_ = r[1] < r[2] ? r[1] : r[2];  // Quantised weights are transposed.
  require(size_ > 0 && context.attributes.get<int64_t>("hidden_size", size_) == size_,
          "hidden_size does not match R");
  if (context.inputs.has(kLengths))
    lengths_ = shaped_input(context, kLengths, kInt32, {batch_}).as<int32_t>();
  gates_ = context.memory.table<Gate>(directions_ * curves_);
  read_gates(context.attributes, curves, {gates_, directions_ * curves.size()});

  // The slack is cleared because arithmetic on garbage can be slow.
  const int64_t sum_count = Shape{steps_, batch_, gates, size_}.count();
  sums_ = context.memory.temporary<float>(sum_count + kGateBlock);
  context.steps.run([slack = sums_ + sum_count](Step step) {
    std::memset(step.open(slack), 0, kGateBlock * sizeof(float));
  });

  if (!context.outputs.has(0)) return;
  Shape shape = {steps_, directions_, size_};
  shape.insert(batch_first_ ? 0 : 2, batch_);
  y_ = context.outputs.make(0, x_.type, shape).view();
  if (lengths_ != nullptr) context.steps.clear(y_);
  if (batch_first_) y_ = y_.permuted({1, 2, 0, 3});
}

Projection Recurrence::bare_projection(int input, int direction, int first, int count) const {
  const int64_t width = gate_count_ * size_;
  const Source<float> bias = optional_floats(context_, kB, {directions_, 2 * width});
  return {.bias = bias != nullptr ? bias + (2 * direction + input - kW) * width + first * size_ : nullptr,
          .depth = input == kW ? x_.shape[2] : size_,
          .columns = count * size_};
}

Projection Recurrence::projection(int input, int direction, int first, int count) const {
  Projection result = bare_projection(input, direction, first, count);
  const int64_t depth = result.depth;
  const int64_t columns = result.columns;
  const Tensor& weights = context_.inputs.to_pack(input, kFloat);
  require_shape(weights, input, {directions_, gate_count_ * size_, depth});
  const Source<float> part = weights.as<float>() + (direction * gate_count_ + first) * size_ * depth;
  result.function = project;
  result.weights = context_.memory.pack<float>(
      weights.constancy, simd::packed_size(depth, columns),
      [=](Step step, float* packed) {
        simd::pack(step.open(part), 1, depth, 0, depth, depth, columns, packed);
      },
      GatesOfWeights{input, direction, first});
  return result;
}

Rows Recurrence::rows(int64_t count, int gates) const {
  const int64_t stride = in_whole_blocks(gates * size_);
  return {context_.memory.scratch<float>(Shape{count, stride}.count() + kGateBlock), stride};
}

View Recurrence::state_view(Rows state) const {
  View view = view_of(state.data, sizeof(float), {directions_, batch_, state.stride});
  view.shape[2] = size_;
  return batch_first_ ? view.permuted({1, 0, 2}) : view;
}

Rows Recurrence::load_state(int input) const {
  const Rows state = rows(directions_ * batch_);
  const View view = state_view(state);
  context_.steps.run([=, count = directions_ * batch_](Step step) {
    std::memset(step.open(state.data), 0, count * state.stride * sizeof(float));
  });
  if (optional_floats(context_, input, view.shape) != nullptr)
    context_.steps.copy(view, context_.inputs.plain(input).view());
  return state;
}

void Recurrence::store_state(int output, Rows state) const {
  if (!context_.outputs.has(output)) return;
  if (lengths_ != nullptr) {
    // As in ONNX Runtime, a sequence of length 0 ends in a state of zeros.
    context_.steps.run([=, lengths = lengths_, batch = batch_, count = directions_ * batch_](Step step) {
      for (int64_t row = 0; row < count; ++row) {
        if (step.open(lengths)[row % batch] == 0)
          std::memset(step.open(state[row]), 0, state.stride * sizeof(float));
      }
    });
  }
  const View view = state_view(state);
  context_.steps.copy(context_.outputs.make(output, x_.type, view.shape).view(), view);
}

void Recurrence::run(int direction, const Projection& input, Rows hidden, Cell cell) const {
  if (x_.shape.count(0, 2) == 0) return;
  context_.steps.run(PassStep{.pass = {batch_, size_, {hidden[direction * batch_], hidden.stride}, lengths_},
                              .input = input,
                              .cell = cell,
                              .x = {x_.as<float>(), x_.shape[2]},
                              .sums = sums_,
                              .y = y_.data + direction * y_.strides[1],
                              .y_time_step = y_.strides[0],
                              .y_row_step = y_.strides[2],
                              .steps = steps_,
                              .batch_first = batch_first_,
                              .reversed = reversed_ || direction == 1});
}

}  // namespace opkiln
