#include "ops/kernel.h"
#include "ops/quantized/byte_concat.h"

namespace opkiln {
namespace {

// Each part comes with its scale and its zero point.
void check_parts(Verdict& verdict) {
  for (int part = 2; part < std::ssize(verdict.node.inputs); part += 3) {
    require(verdict.may_be_alike(part, 2) && verdict.may_be_alike(part + 1, 0) &&
                verdict.may_be_alike(part + 2, 2),
            "parts of different types");
  }
}

constexpr Declaration kMsQLinearConcat{.id = "MsQLinearConcat",
                                       .signature = "Y_scale:float Y_zero_point?:2 first others* -> Y:2",
                                       .attributes = {"axis!:int"},
                                       .arguments = {any_input(2, kBytes)},
                                       .classify = check_parts};

}  // namespace

OPKILN_KERNEL(MsQLinearConcat, qlinear_concat);

}  // namespace opkiln
