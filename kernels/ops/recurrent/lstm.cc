#include "ops/recurrent/lstm.h"

#include <limits>

#include "ops/shared/shaped_input.h"

namespace opkiln {
namespace {

// The sums are those of the input, output and forget gates, and of the candidate, in that order.
struct LstmCell {
  Projection recurrent;
  Gate gate, candidate_curve, output_curve;
  Rows memory;
  Source<float> peepholes;  // Of the three gates; may be null.
  bool couples_forgetting;
  Handle<float> gate_row, candidate_row;

  [[gnu::noinline]] void peep(Step step, float* sums, const float* c, int part, int64_t size) const {
    for (int64_t i = 0; i < size; ++i) sums[part * size + i] += step.open(peepholes)[part * size + i] * c[i];
  }

  [[gnu::flatten]] void operator()(Step step, const Pass& pass, Rows sums, int64_t time) const {
    const int64_t size = pass.size;
    float* gates = step.open(gate_row);
    const float* input = gates;
    const float* output = gates + size;
    float* forget = gates + 2 * size;
    float* fresh = step.open(candidate_row);
    const bool peeps = peepholes != nullptr;
    recurrent.add(step, sums, pass.hidden, pass.batch);
    for (int64_t row = 0; row < pass.batch; ++row) {
      if (!pass.runs(step, row, time)) continue;
      float* c = step.open(memory[row]);
      float* h = step.open(pass.hidden[row]);
      float* own_sums = step.open(sums[row]);
      if (peeps) {
        peep(step, own_sums, c, 0, size);
        peep(step, own_sums, c, 2, size);
      }
      gate(gates, own_sums, 3 * size);
      candidate_curve(fresh, own_sums + 3 * size, size);
      for (int64_t i = 0; couples_forgetting && i < size; ++i) forget[i] = 1 - input[i];
      for_whole_blocks(size, [=](int64_t i) { c[i] = forget[i] * c[i] + input[i] * fresh[i]; });
      if (peeps) {
        peep(step, own_sums, c, 1, size);
        gate(gates + size, own_sums + size, size);
      }
      output_curve(fresh, c, size);
      for_whole_blocks(size, [=](int64_t i) { h[i] = output[i] * fresh[i]; });
    }
  }
};

}  // namespace

void long_short_term_memory(Context& context, LstmWeights weights) {
  static constexpr Gate::Curve kCurves[] = {Gate::Curve::kSigmoid, Gate::Curve::kTanh, Gate::Curve::kTanh};
  const Recurrence recurrence(context, kLstmGates, kCurves);
  const Rows hidden = recurrence.load_state(5);
  const Rows memory = recurrence.load_state(6);
  const Source<float> peepholes =
      optional_floats(context, kPeepholes, {recurrence.directions(), 3 * recurrence.size()});
  for (int direction = 0; direction < recurrence.directions(); ++direction) {
    const Gate* gates = recurrence.gates(direction);
    LstmCell cell = {
        .recurrent = weights(recurrence, Recurrence::kR, direction),
        .gate = gates[0],
        .candidate_curve = gates[1],
        .output_curve = gates[2],
        .memory = {memory[direction * recurrence.batch()], memory.stride},
        .peepholes = peepholes != nullptr ? peepholes + direction * 3 * recurrence.size() : nullptr,
        .couples_forgetting = context.attributes.flag("input_forget"),
        .gate_row = recurrence.rows(1, 3).data,
        .candidate_row = recurrence.rows(1).data};
    cell.output_curve.clip = std::numeric_limits<float>::infinity();  // ONNX Runtime clips only the sums.
    recurrence.run(direction, weights(recurrence, Recurrence::kW, direction), hidden,
                   context.memory.keep(cell));
  }
  recurrence.store_state(1, hidden);
  recurrence.store_state(2, memory);
}

}  // namespace opkiln
