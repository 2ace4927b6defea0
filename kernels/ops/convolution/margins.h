#pragma once

#include "ops/convolution/convolution.h"

namespace opkiln {

// Whether it is over a long signal, of which only the ends read padding.
bool has_margins(const Convolution& convolution);

// As convolve(), but of such a signal only the ends are copied to be padded.
void convolve_with_margins(Context& context, const Convolution& convolution, const PlannedEpilogue& epilogue);

}  // namespace opkiln
