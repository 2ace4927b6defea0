// DepthToSpace and SpaceToDepth: one strided copy between two views of six axes.
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kDepthToSpace{.id = "DepthToSpace",
                                    .attributes = {"blocksize!:int mode:DCR|CRD"},
                                    .arguments = {any_input(0, kStorable)}};
constexpr Declaration kSpaceToDepth{.id = "SpaceToDepth",
                                    .attributes = {"blocksize!:int mode:DCR mode:DCR|CRD@1"},
                                    .arguments = {any_input(0, kStorable)}};

// Makes two axes of one; the second has the size `inner`.
void split_axis(View& view, int axis, int64_t inner) {
  view.shape.insert(axis + 1, inner);
  view.strides.insert(axis + 1, view.strides[axis]);
  view.shape[axis] /= inner;
  view.strides[axis] *= inner;
}

// Both views have the axes: image, channel, row of blocks, row in a block, column of blocks, column in a
// block.
View in_space(const Tensor& tensor, int64_t block) {
  View view = tensor.view();
  split_axis(view, 3, block);
  split_axis(view, 2, block);
  return view;
}

View in_depth(const Tensor& tensor, int64_t block, bool channels_first) {
  View view = tensor.view();
  split_axis(view, 1, channels_first ? block : tensor.shape[1] / (block * block));
  split_axis(view, 1, block);
  return view.permuted(channels_first ? Shape{0, 1, 4, 2, 5, 3} : Shape{0, 3, 4, 1, 5, 2});
}

int64_t block_size(const Context& context) {
  const auto block = context.attributes.required<int64_t>("blocksize");
  require(block > 0 && block < INT32_MAX, "blocksize is out of range");
  require(context.inputs.tensor(0).rank() == 4, "the input must have four axes");
  return block;
}

void depth_to_space(Context& context) {
  const int64_t block = block_size(context);
  const Tensor& x = context.inputs.tensor(0);
  const bool channels_first = context.attributes.choice("mode") == 1;
  require(x.shape[1] % (block * block) == 0, "the channels do not fill whole blocks");
  const Shape shape = {x.shape[0], x.shape[1] / (block * block), Shape{x.shape[2], block}.count(),
                       Shape{x.shape[3], block}.count()};
  const Tensor& y = context.outputs.make(0, x.type, shape, x.layout);
  if (x.count() != 0) context.steps.copy(in_space(y, block), in_depth(x, block, channels_first));
}

void space_to_depth(Context& context) {
  const int64_t block = block_size(context);
  const Tensor& x = context.inputs.tensor(0);
  require(x.shape[2] % block == 0 && x.shape[3] % block == 0, "the image is not made of whole blocks");
  const Shape shape = {x.shape[0], Shape{x.shape[1], block, block}.count(), x.shape[2] / block,
                       x.shape[3] / block};
  const Tensor& y = context.outputs.make(0, x.type, shape, x.layout);
  if (x.count() != 0)
    context.steps.copy(in_depth(y, block, context.attributes.choice("mode") == 1), in_space(x, block));
}

}  // namespace

OPKILN_KERNEL(DepthToSpace, depth_to_space);
OPKILN_KERNEL(SpaceToDepth, space_to_depth);

}  // namespace opkiln
