#pragma once

#include "ops/recurrent/recurrence.h"

namespace opkiln {

inline constexpr int kLstmGates = 4;

// Gives all four gates of W or R.
using LstmWeights = FunctionRef<Projection(const Recurrence& recurrence, int input, int direction)>;

// The kernel of LSTM, whatever form its weights have.
void long_short_term_memory(Context& context, LstmWeights weights);

}  // namespace opkiln
