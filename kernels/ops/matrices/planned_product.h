// Products as a plan holds them, with handles in place of addresses.
#pragma once

#include "simd/gemm.h"

namespace opkiln {

using PlannedEpilogue = simd::BasicEpilogue<Handle>;
using PlannedProduct = simd::BasicProduct<Handle>;

simd::Epilogue open(Step step, const PlannedEpilogue& planned);
simd::Product open(Step step, const PlannedProduct& planned);

}  // namespace opkiln
