#include "ops/convolution/widening.h"

namespace opkiln {
namespace {

constexpr int64_t kMostVectors = 4;

// In multiply-adds of vectors: finishing a vector of sums costs about so many, and a dot product this too.
constexpr int64_t kFinishCost = 8, kDotCost = 24;

// How many pixels to make one, by the cost of a line.
int32_t best_factor(const Convolution& convolution) {
  const WindowAxis& width = convolution.window.axes[2];
  const int64_t lanes = simd::lanes(), filters = convolution.filters();
  const int64_t runs = convolution.window.taps() / width.kernel;
  int32_t best = 1;
  int64_t least = INT64_MAX;
  for (int32_t factor = 1; factor * filters <= kMostVectors * lanes; ++factor) {
    if (width.output % factor != 0) continue;
    const int64_t run = (width.kernel + (factor - 1) * width.stride) * convolution.channels();
    const int64_t columns = factor * filters, vectors = (columns + lanes - 1) / lanes;
    // A tile of one vector waits for its loads, and a dot product still more.
    const int64_t quarters = simd::takes_dots(columns)
                                 ? 4 * columns * (3 * runs * (run / lanes + 1) + kDotCost)
                                 : (runs * run + kFinishCost) * (vectors == 1 ? 5 : 4 * vectors);
    if (const int64_t cost = quarters * (width.output / factor); cost < least) {
      least = cost;
      best = factor;
    }
  }
  return best;
}

}  // namespace

void widen(Context& context, Convolution& convolution, simd::Epilogue& epilogue) {
  WindowAxis& width = convolution.window.axes[2];
  const int64_t filters = convolution.filters();
  if (width.dilation != 1 || width.stride >= width.kernel || convolution.output_shape().count() == 0) return;
  const int32_t factor = convolution.part.group = best_factor(convolution);
  if (factor == 1) return;

  const View narrow = convolution.weights;
  Shape shape = narrow.shape;
  shape[0] *= factor;
  shape[4] += (factor - 1) * width.stride;
  const auto shift_copies = [=, stride = width.stride](Step step, float* wide) {
    const View all = view_of(wide, sizeof(float), shape);
    for (int64_t i = 0; i < factor; ++i)
      Sweep::copy(all.slice(0, i * filters, filters).slice(4, i * stride, narrow.shape[4]), narrow).run(step);
  };
  convolution.weights =
      view_of(context.memory.derive<float>(Constancy::kWeight, shape.count(), shift_copies, convolution.part),
              sizeof(float), shape);
  width.kernel = shape[4];
  width.stride *= factor;
  width.output /= factor;

  epilogue.row_stride = shape[0];
  for (Source<float>* list : {&epilogue.scale, &epilogue.shift, &epilogue.slope}) {
    if (*list == nullptr) continue;
    *list =
        context.memory.derive<float>(Constancy::kVariable, shape[0],
                                     [filters, columns = shape[0], once = *list](Step step, float* repeated) {
                                       for (int64_t i = 0; i < columns; ++i)
                                         repeated[i] = step.open(once)[i % filters];
                                     });
  }
}

}  // namespace opkiln
