// What RNN, GRU and LSTM share: their inputs and outputs, directions, layouts and the loop over time.
//
// A pass covers one direction. It projects the whole sequence with one matrix product, and then its cell adds
// the hidden state's share to those sums, one time step after another.
#pragma once

#include "ops/recurrent/gate.h"
#include "runtime/context.h"

namespace opkiln {

// Rows of floats, `stride` elements apart.
struct Rows {
  Handle<float> data;
  int64_t stride;

  Handle<float> operator[](int64_t row) const { return data + row * stride; }
};

// Packed weights and their bias.
struct Projection {
  // Sets `count` rows of `to` to the product with those of `from`, or adds it to them.
  void (*function)(Step step, const Projection& self, Rows to, Rows from, int64_t count, bool adds);
  Source<void> weights;
  Source<float> bias;  // May be null.
  int64_t depth, columns;

  void set(Step step, Rows to, Rows from, int64_t count) const {
    function(step, *this, to, from, count, false);
  }
  void add(Step step, Rows to, Rows from, int64_t count) const {
    function(step, *this, to, from, count, true);
  }
};

// What a cell sees of a pass.
struct Pass {
  int64_t batch, size;      // `size` is that of the hidden state.
  Rows hidden;              // Padded to whole blocks.
  Source<int32_t> lengths;  // Null if every sequence is of full length.

  // A sequence that is not running keeps its state.
  bool runs(Step step, int64_t row, int64_t time) const {
    return lengths == nullptr || time < step.open(lengths)[row];
  }
};

// Advances the state by one time step. `sums` hold that step's projected input, and are the cell's to change.
using Cell = FunctionRef<void(Step step, const Pass& pass, Rows sums, int64_t time)>;

class Recurrence {
 public:
  static constexpr int kW = 1, kR = 2, kB = 3;

  // `gates` counts the parts of the weights, and `curves` are one direction's default activations.
  Recurrence(Context& context, int gates, std::span<const Gate::Curve> curves);

  int directions() const { return directions_; }
  int64_t batch() const { return batch_; }
  int64_t size() const { return size_; }
  const Gate* gates(int direction) const { return gates_ + direction * curves_; }

  // `count` gates of W or R from gate `first` on, with their part of B. Only the first has its weights.
  Projection projection(int input, int direction, int first, int count) const;
  Projection bare_projection(int input, int direction, int first, int count) const;

  // Zeroed rows of `gates` times the hidden size, with slack.
  Rows rows(int64_t count, int gates = 1) const;

  // The state of all directions: an optional input sets it before the passes, and an output takes it after.
  Rows load_state(int input) const;
  void store_state(int output, Rows state) const;

  // Records a pass. `cell` must last as long as the steps.
  void run(int direction, const Projection& input, Rows hidden, Cell cell) const;

 private:
  View state_view(Rows state) const;

  Context& context_;
  const Tensor& x_;
  int gate_count_, curves_, directions_;
  bool batch_first_, reversed_;
  int64_t steps_, batch_, size_;
  Source<int32_t> lengths_;
  Gate* gates_;
  Handle<float> sums_;
  View y_;  // As [time, direction, batch, size]; without data if the node leaves it out.
};

}  // namespace opkiln
