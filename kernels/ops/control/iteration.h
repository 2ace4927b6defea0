// Running a node's body again and again, as Loop and Scan do.
//
// The body's first outputs are carried over to its inputs, and the rest are collected. Its plan lasts from
// trip to trip for as long as the shapes do. Time and memory are linear in the trips, also where each trip
// appends to a sequence.
#pragma once

#include "runtime/context.h"
#include "runtime/program.h"

namespace opkiln {

class Iteration {
 public:
  // The body's inputs from `first_carried` on are `carried` values. The node is prepared in every run.
  Iteration(Context& context, int first_carried, int carried);

  Step step() const { return step_; }
  Program& body() const { return body_; }
  int collected_count() const { return static_cast<int>(collected_.size()); }

  // Gives a carried value to the next trip.
  void carry(int index, const Tensor& value);
  const Tensor& carried(int index) const { return carried_[index].value; }

  // One trip. The caller has set the body's other inputs.
  void run();

  // Learns the shapes of the collected outputs when there is no trip, if the body does not declare them all.
  // The caller has set the body's other inputs as for a first trip.
  void run_dry();

  // Takes what the trips so far gave for one of the collected outputs, as stack() joins it.
  Tensor take_collected(int index, int64_t axis = 0, bool reversed = false, int64_t length = 0);

  // Sets an output of the node to a carried value.
  void output_carried(int output, int index);

 private:
  // A trip may pass its inputs on in any order, so each new value goes to the arena that the old one is not
  // in.
  struct Carried {
    Arena* arenas[2];
    Tensor value;
  };

  void store(Carried& carried, const Tensor& value);
  void bind(int index);
  Tensor absent_row(size_t output) const;

  Context& context_;
  Step step_;
  Program& body_;
  bool has_dry_shapes_ = false;
  int first_carried_;
  std::span<Carried> carried_;
  std::span<List<Tensor>> collected_;
};

// Plain tensors of one shape, along a new axis. Zeros follow them, if that is to be longer than they are
// many.
Tensor stack(Step step, std::span<const Tensor> rows, int64_t axis, bool reversed, int64_t length,
             Arena& arena);

// Ranks are not inferred through a body, and what it collects has one axis more than the values within it.
inline void doubt_collected_ranks(Verdict& verdict) {
  for (int i = 0; i < std::ssize(verdict.node.inputs); ++i) {
    if (verdict.input(i).rank == kMaxRank) verdict.doubt = "a collected output of more than 8 axes";
  }
}

}  // namespace opkiln
