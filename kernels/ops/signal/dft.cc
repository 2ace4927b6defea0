// DFT and STFT.
#include "ops/kernel.h"
#include "ops/shared/thread_memory.h"
#include "ops/signal/fourier.h"

namespace opkiln {
namespace {

constexpr Declaration kDFT{.id = "DFT",
                           .since = 17,
                           .signature = "input dft_length? axis? -> output",
                           .attributes = {"axis:int inverse:flag onesided:flag"},
                           .arguments = {input(0, kFloats)}};
constexpr Declaration kSTFT{.id = "STFT",
                            .since = 17,
                            .signature = "signal frame_step window?:0 frame_length? -> output",
                            .attributes = {"onesided:flag"},
                            .arguments = {input(0, kFloats)}};

using Sample = Fourier::Sample;

// Both views have the axes [outer, inner, sample, part], where the parts are the real and the imaginary one.
struct Transforms {
  View to, from;
  int64_t length;
  Source<void> window = nullptr;
  bool inverse = false;
  bool mirrored = false;  // The input is one half of a real signal's spectrum.

  template <class T>
  static T* signal(Step step, const View& view, int64_t index) {
    return reinterpret_cast<T*>(step.open(view.data) + index / view.shape[1] * view.strides[0] +
                                index % view.shape[1] * view.strides[1]);
  }

  template <class T>
  void load(Step step, int64_t index, int lane, Sample* samples) const {
    const T* x = signal<T>(step, from, index);
    const T* weights = step.open(window.as<const T>());
    const int64_t wanted = mirrored ? length / 2 + 1 : length;
    const int64_t count = from.shape[2] < wanted ? from.shape[2] : wanted;
    const int64_t stride = from.strides[2] / int64_t{sizeof(T)};
    for (int64_t i = 0; i < count; ++i) {
      samples[i].re[lane] = weights != nullptr ? double{x[i * stride]} * weights[i] : x[i * stride];
    }
    for (int64_t i = 0; from.shape[3] == 2 && i < count; ++i) {
      samples[i].im[lane] = weights != nullptr ? double{x[i * stride + 1]} * weights[i] : x[i * stride + 1];
    }
  }

  // The inverse transform is the forward one read backwards.
  template <class T>
  void store(Step step, int64_t index, int lane, const Sample* spectrum) const {
    T* y = signal<T>(step, to, index);
    const int64_t stride = to.strides[2] / int64_t{sizeof(T)};
    const double scale = inverse ? 1 / static_cast<double>(length) : 1;
    const bool is_complex = to.shape[3] == 2;
    for (int64_t i = 0, count = to.shape[2]; i < count; ++i) {
      const Sample& sample = spectrum[inverse && i != 0 ? length - i : i];
      y[i * stride] = static_cast<T>(sample.re[lane] * scale);
      if (is_complex) y[i * stride + 1] = static_cast<T>(sample.im[lane] * scale);
    }
  }

  template <class T>
  void record(Context& context) const {
    constexpr int kSignals = Fourier::kSignals;
    const int64_t count = to.shape.count(0, 2);
    if (count == 0) return;
    const Fourier fourier(length, context.memory.arena());
    run_with_thread_memory<Sample>(
        context, (count + kSignals - 1) / kSignals, 40 * fourier.memory_size(), fourier.memory_size(),
        [=, *this](Step step, int64_t first, int64_t last, Sample* memory) {
          for (int64_t start = first * kSignals; start < last * kSignals; start += kSignals) {
            const int64_t lanes = count - start < kSignals ? count - start : kSignals;
            std::memset(memory, 0, length * sizeof(Sample));
            for (int lane = 0; lane < lanes; ++lane) load<T>(step, start + lane, lane, memory);
            for (int64_t i = 1; mirrored && 2 * i < length; ++i)
              memory[length - i] = {memory[i].re, -memory[i].im};
            const Sample* spectrum = fourier.transform(memory);
            for (int lane = 0; lane < lanes; ++lane) store<T>(step, start + lane, lane, spectrum);
          }
        });
  }
};

const Tensor& signal_input(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  require(x.rank() >= 2 && (x.shape.back() == 1 || x.shape.back() == 2),
          "the input's last axis must hold a real part, or that and an imaginary one");
  return x;
}

View signals_along(const Tensor& tensor, int axis) {
  const Shape& shape = tensor.shape;
  return view_of(tensor.data, stored_size(tensor.type),
                 {shape.count(0, axis), shape[axis], shape.count(axis + 1, shape.rank() - 1), shape.back()})
      .permuted({0, 2, 1, 3});
}

void dft(Context& context) {
  const Tensor& x = signal_input(context);
  const bool inverse = context.attributes.flag("inverse");
  const bool onesided = context.attributes.flag("onesided");
  const int axis = x.shape.axis(
      context.inputs.has(2) ? context.parameters.integer(2)
                            : context.attributes.get<int64_t>("axis", context.version >= 20 ? -2 : 1));
  require(axis < x.rank() - 1, "the last axis is not one of the signal's");
  require(!onesided || x.shape.back() == (inverse ? 2 : 1),
          "a one-sided transform goes from real to complex numbers, and its inverse back");
  const bool mirrored = inverse && onesided;
  const int64_t length = context.inputs.has(1) ? context.parameters.integer(1)
                         : mirrored            ? 2 * (x.shape[axis] - 1)
                                               : x.shape[axis];
  require(length > 0, "the transform's length must be positive");
  Shape shape = x.shape;
  shape[axis] = onesided && !inverse ? length / 2 + 1 : length;
  shape[x.rank() - 1] = mirrored ? 1 : 2;
  const Transforms transforms = {.to = signals_along(context.outputs.make(0, x.type, shape), axis),
                                 .from = signals_along(x, axis),
                                 .length = length,
                                 .inverse = inverse,
                                 .mirrored = mirrored};
  dispatch<enabled(kDFT)>(x.type, [&]<class T>() { transforms.record<T>(context); });
}

void stft(Context& context) {
  Tensor x = context.inputs.plain(0);
  if (x.rank() == 2) {
    x.shape.push(1);  // PyTorch leaves out the axis of a real signal's one part.
  } else {
    require(signal_input(context).rank() == 3, "the signal needs three axes");
  }
  const bool onesided = context.attributes.flag("onesided", true);
  require(!onesided || x.shape[2] == 1, "a one-sided transform needs a real signal");
  const Tensor* window = context.inputs.has(2) ? &context.inputs.plain(2, x.type) : nullptr;
  const int64_t step = context.parameters.integer(1);
  const int64_t length = context.inputs.has(3) ? context.parameters.integer(3)
                         : window != nullptr   ? window->count()
                                               : x.shape[1];
  require(window == nullptr || window->shape == Shape{length}, "the window is not as long as a frame");
  require(step > 0 && length > 0, "frame_step and frame_length must be positive");
  require(length <= x.shape[1], "the signal is shorter than a frame");
  const int64_t frames = (x.shape[1] - length) / step + 1;
  View from = x.view().slice(1, 0, frames, step);
  from.shape.insert(2, length);
  from.strides.insert(2, x.view().strides[1]);
  const Transforms transforms = {
      .to =
          context.outputs.make(0, x.type, {x.shape[0], frames, onesided ? length / 2 + 1 : length, 2}).view(),
      .from = from,
      .length = length,
      .window = window != nullptr ? window->data : nullptr};
  dispatch<enabled(kSTFT)>(x.type, [&]<class T>() { transforms.record<T>(context); });
}

}  // namespace

OPKILN_KERNEL(DFT, dft);
OPKILN_KERNEL(STFT, stft);

}  // namespace opkiln
