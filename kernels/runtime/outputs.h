#pragma once

#include "runtime/buffer.h"
#include "runtime/facet.h"
#include "runtime/tensor.h"

namespace opkiln {

// A node's outputs. One that the node leaves out is written and thrown away.
class Outputs : Facet {
 public:
  using Facet::Facet;

  int count() const;
  bool has(int index) const;

  // Whether only the model's caller reads it. A narrow type is rounded on the way there.
  bool only_leaves(int index) const;

  // Its memory is not cleared.
  const Tensor& make(int index, ElementType type, const Shape& shape, Layout layout = Layout::kPlain);

  // As make(), but it may get the memory of an input of the same shape and layout. For kernels that read
  // each element before they write the one in its place.
  const Tensor& make_in_place(int index, ElementType type, const Shape& shape,
                              Layout layout = Layout::kPlain);

  // A plain copy of an input for steps to change at will, or that input itself if nothing else needs it.
  const Tensor& copy_on_write(int index, int input);

  // A sequence whose items the kernel sets: to those of another sequence, or to tensors in its own memory.
  std::span<Tensor> make_sequence(int index, ElementType type, int64_t length);

  // Makes an input the output, without a copy. `value` may differ from it in shape, layout and offset.
  void forward(int index, const Tensor& value);

  // For a kernel that uses only shapes and parameters: the outputs from now on are constants of the plan,
  // and its steps run once.
  void ignore_contents();

 private:
  const Tensor& make(int index, Tensor tensor, Access::Use use, int input);
};

}  // namespace opkiln
