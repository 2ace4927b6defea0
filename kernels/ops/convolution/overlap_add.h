#pragma once

#include "ops/convolution/convolution.h"

namespace opkiln {

// Whether a transposed convolution has so few filters that its phases would leave most lanes idle, as in a
// last layer that makes samples or colours. It follows from the attributes and the weights.
bool takes_overlap_add(const Convolution& transposed);

// Records it as one product, which gives each input pixel its patch of the result, and the sum of those
// patches. `y` is channels-last with three spatial axes, and holds the bias.
void overlap_and_add(Context& context, const Convolution& transposed, const View& y);

}  // namespace opkiln
