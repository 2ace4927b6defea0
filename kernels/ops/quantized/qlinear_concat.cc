#include "ops/kernel.h"
#include "ops/quantized/byte_concat.h"

namespace opkiln {
namespace {

constexpr Declaration kMsQLinearConcat{.id = "MsQLinearConcat",
                                       .signature = "Y_scale:float Y_zero_point?:2 first others* -> Y:2",
                                       .attributes = {"axis!:int"},
                                       .arguments = {any_input(2, kBytes)}};

}  // namespace

OPKILN_KERNEL(MsQLinearConcat, qlinear_concat);

}  // namespace opkiln
