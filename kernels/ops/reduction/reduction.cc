#include "ops/reduction/reduction.h"

#include "base/failure.h"

namespace opkiln {

void sweep_reduction(Context& context, const View& result, const View& x, Source<void> centers,
                     PlaneFunction function) {
  struct Operands {
    View views[3];
  } operands = {{result, x, result}};
  if (centers != nullptr) operands.views[2].data = view_of(centers, 1, {}).data;
  const Sweep whole(x.shape, operands.views, function);

  // Where the outermost axis is reduced, threads share the outermost one that is not, in long pieces.
  int axis = -1;
  for (int i = 0; i < x.shape.rank(); ++i) {
    if (result.shape[i] > 1 && (axis < 0 || x.strides[i] > x.strides[axis])) axis = i;
  }
  const int threads = context.steps.threads();
  if (whole.is_divisible() || axis < 0 || threads == 1 || whole.elements() < 8 * Step::kLeastSharedCost) {
    return context.steps.sweep(whole);
  }
  const int64_t size = x.shape[axis];
  const int64_t grain = x.strides[axis] == x.element_size ? lanes::kVectorBytes : 1;
  const int64_t piece = ((size - 1) / (threads * grain) + 1) * grain;
  context.steps.run_parallel((size - 1) / piece + 1, whole.elements() / threads,
                             [=](Step step, int64_t first, int64_t last) {
                               Operands part = operands;
                               const int64_t count = lanes::kLesser(last * piece, size) - first * piece;
                               for (View& view : part.views) view.narrow(axis, first * piece, count);
                               Sweep(part.views[1].shape, part.views, function).run(step);
                             });
}

Shape reduced_shape(Shape shape, AxisSet axes) {
  for (const int axis : axes) shape[axis] = 1;
  return shape;
}

int64_t reduced_count(const View& result, const View& x) {
  const int64_t results = result.shape.count();
  return results == 0 ? 0 : x.shape.count() / results;
}

AxisSet spatial_axes(const Tensor& x) {
  require(x.rank() >= 2, "the input needs a batch and a channel axis");
  return AxisSet::from_bits((1U << x.rank()) - 4);
}

View reduced_output(Context& context, const Tensor& x, AxisSet axes, bool keep_axes) {
  const Shape kept = reduced_shape(x.shape, axes);
  if (keep_axes) return context.outputs.make(0, x.type, kept, x.layout).view();
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!axes.contains(axis)) shape.push(x.shape[axis]);
  }
  const bool keeps_channels = !axes.contains(0) && !axes.contains(1);
  const Layout layout = keeps_channels ? x.layout : Layout::kPlain;
  return view_of(context.outputs.make(0, x.type, shape, layout).data, stored_size(x.type), kept, layout);
}

}  // namespace opkiln
