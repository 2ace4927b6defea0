// QLinearAveragePool and QLinearGlobalAveragePool. They round where ONNX Runtime does, as an average of
// integers is often a tie.
#include "ops/convolution/window.h"
#include "ops/kernel.h"
#include "ops/quantized/byte_pool.h"

namespace opkiln {
namespace {

constexpr Declaration kMsQLinearAveragePool{
    .id = "MsQLinearAveragePool",
    .signature = "X x_scale:float x_zero_point?:0 y_scale:float y_zero_point?:0 -> Y",
    .attributes = {kWindowAttributes, "ceil_mode:flag channels_last:flag count_include_pad:flag"},
    .arguments = {any_input(0, kBytes)},
    .classify = limit_window};
constexpr Declaration kMsQLinearGlobalAveragePool{
    .id = "MsQLinearGlobalAveragePool",
    .signature = "X x_scale:float x_zero_point?:0 y_scale:float y_zero_point?:0 -> Y",
    .attributes = {"channels_last:flag"},
    .arguments = {any_input(0, kBytes)}};

}  // namespace

OPKILN_KERNEL(MsQLinearAveragePool, qlinear_average);
OPKILN_KERNEL(MsQLinearGlobalAveragePool, qlinear_global_average);

}  // namespace opkiln
