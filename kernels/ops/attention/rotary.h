// Rotary position embedding: pairs of a token's features turn by angles that depend on its position.
#pragma once

#include "runtime/context.h"

namespace opkiln {

struct Rotation {
  int cosine_input;  // A table with a row for each position. The sines are the next input.
  int64_t features;  // How many of a head's turn; the rest stay.
  bool interleaved;  // A pair is two neighbours, rather than one feature from each half.

  // The position of token t of item b is `positions[b * item_stride + t]`, or if `consecutive` it is
  // `positions[b * item_stride] + t`. Without positions, the tables have a row for each token of each item.
  Source<int64_t> positions = nullptr;
  int64_t item_stride = 0;
  bool consecutive = false;
};

// Takes the positions from an input of shape [batch, token], or from one that holds only the first.
void use_position_input(Context& context, int index, const Shape& heads, Rotation& rotation);

// Both views are [batch, head, token, feature], and do not overlap.
void rotate(Context& context, const Rotation& rotation, const View& to, const View& from);

}  // namespace opkiln
