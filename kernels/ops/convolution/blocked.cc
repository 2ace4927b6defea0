#include "ops/convolution/blocked.h"

namespace opkiln {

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
