#include "ops/convolution/blocked.h"

#include <atomic>

#include "base/failure.h"
#include "os/x86.h"

namespace opkiln {
namespace {

int64_t block_of_this_cpu() {
#if defined(__x86_64__)
  static constinit std::atomic<int> known = 0;
  if (known == 0) known = os::x86_features().saves_avx512 ? 16 : 8;
  return known;
#else
  return 8;
#endif
}

}  // namespace

int64_t channel_block(const Context& context) {
  const model::Model& model = context.neighbours.model();
  for (const model::Node& node : model.graph.nodes) {
    if (node.op != "Conv" || node.domain == model::kOnnxDomain) continue;
    const model::Tensor* weights = model.values[node.inputs[1]].initializer;
    if (weights == nullptr || weights->dims.size() != 4) continue;
    if (weights->dims[0] % 16 != 0) return 8;
  }
  return block_of_this_cpu();
}

const Tensor& blocked_input(Context& context, int index, int64_t block) {
  const Tensor& x = context.inputs.plain(index, kFloat);
  require(x.rank() == 4 && x.shape[1] % block == 0, "the channels are not in whole blocks");
  return x;
}

View blocked_view(const Tensor& blocked, int64_t block) {
  const Shape& shape = blocked.shape;
  return view_of(blocked.data, sizeof(float), {shape[0], shape[1] / block, shape[2], shape[3], block})
      .permuted({0, 1, 4, 2, 3});
}

View split_channels(View images, int64_t block) {
  images.shape.insert(2, block);
  images.strides.insert(2, images.strides[1]);
  images.shape[1] /= block;
  images.strides[1] *= block;
  return images;
}

}  // namespace opkiln
