#include "ops/attention/rotary.h"

#include "base/failure.h"
#include "base/vectorize.h"
#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

int64_t position_of(Step step, const Rotation& rotation, int64_t item, int64_t token, int64_t tokens) {
  if (rotation.positions == nullptr) return item * tokens + token;
  const int64_t* row = step.open(rotation.positions) + item * rotation.item_stride;
  return rotation.consecutive ? *row + token : row[token];
}

[[gnu::flatten]] void turn(float* y, const float* x, const float* cos, const float* sin, int64_t pairs,
                           bool interleaved) {
  const auto turn_pair = [=](int64_t i, int64_t first, int64_t second) {
    const float re = x[first] * cos[i] - x[second] * sin[i];
    const float im = x[first] * sin[i] + x[second] * cos[i];
    y[first] = re;
    y[second] = im;
  };
  if (interleaved) {
    vectorized(pairs, [=](int64_t i) { turn_pair(i, 2 * i, 2 * i + 1); });
  } else {
    vectorized(pairs, [=](int64_t i) { turn_pair(i, i, pairs + i); });
  }
}

}  // namespace

void use_position_input(Context& context, int index, const Shape& heads, Rotation& rotation) {
  const Tensor& positions = context.inputs.plain(index, kInt64);
  rotation.positions = positions.as<int64_t>();
  rotation.consecutive = positions.count() == 1;
  if (rotation.consecutive) return;
  shaped_input(context, index, kInt64, {heads[0], heads[2]});
  rotation.item_stride = heads[2];
}

void rotate(Context& context, const Rotation& rotation, const View& to, const View& from) {
  const Tensor& cosines = context.inputs.plain(rotation.cosine_input, kFloat);
  const Source<float> sines =
      shaped_input(context, rotation.cosine_input + 1, kFloat, cosines.shape).as<float>();
  const int64_t batch = from.shape[0];
  const int64_t tokens = from.shape[2];
  const int64_t kept = from.shape[3] - rotation.features;
  const int64_t width = cosines.shape.back();
  require(rotation.features >= 0 && rotation.features % 2 == 0 && kept >= 0,
          "the features that turn must be even in number, and no more than a head has");
  require(width >= rotation.features / 2 &&
              (rotation.positions != nullptr ? cosines.rank() == 2
                                             : cosines.shape == Shape{batch, tokens, width}),
          "the tables of cosines and sines do not fit the input");
  if (from.shape.count() == 0) return;
  context.steps.run([=, rows = cosines.shape.count(0, cosines.rank() - 1)](Step step) {
    for (int64_t i = 0; i < batch * tokens; ++i) {
      const int64_t position = position_of(step, rotation, i / tokens, i % tokens, tokens);
      require(position >= 0 && position < rows, "a position is out of range");
    }
  });
  context.steps.run_parallel(
      batch * tokens, from.shape[1] * from.shape[3] / 2,
      [=, table = cosines.as<float>()](Step step, int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i) {
          const int64_t row = position_of(step, rotation, i / tokens, i % tokens, tokens) * width;
          char* y = step.open(to.data) + i / tokens * to.strides[0] + i % tokens * to.strides[2];
          const char* x = step.open(from.data) + i / tokens * from.strides[0] + i % tokens * from.strides[2];
          for (int64_t head = 0; head < from.shape[1]; ++head, y += to.strides[1], x += from.strides[1]) {
            turn(reinterpret_cast<float*>(y), reinterpret_cast<const float*>(x), step.open(table) + row,
                 step.open(sines) + row, rotation.features / 2, rotation.interleaved);
          }
        }
      });
  context.steps.copy(to.slice(3, rotation.features, kept), from.slice(3, rotation.features, kept));
}

}  // namespace opkiln
