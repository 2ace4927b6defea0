// An 8-bit depthwise convolution computes in float. As floats a large image would be four times its size, so
// only a few rows ever are.
#include "ops/quantized/byte_convolution.h"
#include "passes/band_links.h"
#include "passes/pass.h"
#include "simd/byte_levels.h"

namespace opkiln {
namespace {

void lower(Context& context, const Description& self) {
  const auto& work = static_cast<const ByteConvolutionWork&>(self);
  const View& input = work.convolution.input;
  BandChain& chain = context.memory.arena().make(BandChain(input));
  const int64_t size = input.shape[1] * input.shape[4];
  chain.add(context, {.input = input.shape[3], .output = input.shape[3]}, 4 * size,
            [size, zero = shifted(context, work.zero_point, 0), is_signed = work.zero_point.type == kInt8](
                Step step, const Band& band) {
              simd::widen_bytes(reinterpret_cast<const uint8_t*>(band.from), band.height.output * size,
                                {1, *step.open(zero), is_signed}, reinterpret_cast<float*>(band.to));
            });
  add_depthwise(context, chain, work.convolution, depthwise_weights(context, work), work.stage.epilogue,
                simd::convolve);
  chain.record(context, work.stage.epilogue.result);
}

void choose_all(Plan& plan) {
  for (const Task* task : plan.stretch()) {
    auto* work = task->as<ByteConvolutionWork>();
    if (work == nullptr) continue;
    const Convolution& convolution = work->convolution;
    Shape images = convolution.input.shape;
    images.erase(2);
    if (convolution.window.rank != 2 || !BandChain::pays_for(images) || convolution.groups < simd::lanes() ||
        !convolution.input.lies(Layout::kChannelsLast)) {
      continue;
    }
    work->method = "8-bit depthwise in row bands";
    work->lower = lower;
  }
}

}  // namespace

OPKILN_PASS(upcast_in_bands, "row bands",
            "speed ConvInteger:grouped|QLinearConv:grouped|MsQLinearConv:grouped|qdq_convolution", choose_all)

}  // namespace opkiln
