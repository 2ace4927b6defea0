// The window functions and MelWeightMatrix. Their inputs are nearly always constant, so they run once.
#include <cmath>
#include <numbers>

#include "ops/kernel.h"
#include "types/convert.h"

namespace opkiln {
namespace {

constexpr Declaration kHannWindow{.id = "HannWindow",
                                  .since = 17,
                                  .signature = "size -> output:output_datatype|float",
                                  .attributes = {"output_datatype:int periodic:flag"},
                                  .arguments = {output(0, kNumbers)}};
constexpr Declaration kHammingWindow{
    .id = "HammingWindow",
    .since = 17,
    .signature = "size -> output:output_datatype|float",
    .attributes = {"alpha:float@1 beta:float@1 output_datatype:int periodic:flag"},
    .arguments = {output(0, kNumbers)}};
constexpr Declaration kBlackmanWindow{.id = "BlackmanWindow",
                                      .since = 17,
                                      .signature = "size -> output:output_datatype|float",
                                      .attributes = {"output_datatype:int periodic:flag"},
                                      .arguments = {output(0, kNumbers)}};
constexpr Declaration kMelWeightMatrix{
    .id = "MelWeightMatrix",
    .since = 17,
    .signature = "bins dft_length sample_rate lower_edge upper_edge -> output:output_datatype|float",
    .attributes = {"output_datatype:int"},
    .arguments = {output(0, kNumbers)}};

// Sets the output's elements to `function(position)`, whose values are between 0 and 1 but for rounding.
template <const Declaration& kKernel, class Function>
void tabulate(Context& context, const Shape& shape, const Function& function) {
  const ElementType asked = element_type(context.attributes.get<int64_t>("output_datatype", 0));
  const ElementType type = asked != kUndefined ? asked : kFloat;
  context.outputs.ignore_contents();
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    context.steps.run(
        [function, count = shape.count(), y = context.outputs.make(0, type, shape).as<T>()](Step step) {
          for (int64_t i = 0; i < count; ++i) step.open(y)[i] = converted<T>(function(i));
        });
  });
}

struct CosineSum {
  double constant, first, second;
  double period = 0;

  // A symmetric window of one sample has no period; it is 1, as in NumPy.
  double operator()(int64_t i) const {
    if (period == 0) return 1;
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    return constant - first * std::cos(angle) + second * std::cos(2 * angle);
  }
};

template <const Declaration& kKernel>
void window(Context& context, CosineSum sum) {
  const int64_t size = context.parameters.integer(0);
  sum.period = static_cast<double>(context.attributes.flag("periodic", true) ? size : size - 1);
  tabulate<kKernel>(context, {size}, sum);
}

void hann(Context& context) { window<kHannWindow>(context, {0.5, 0.5, 0}); }
void blackman(Context& context) { window<kBlackmanWindow>(context, {0.42, 0.5, 0.08}); }

void hamming(Context& context) {
  if (context.version < 29) return window<kHammingWindow>(context, {25.0 / 46, 21.0 / 46, 0});
  window<kHammingWindow>(context, {context.attributes.get<float>("alpha", 0.54F),
                                   context.attributes.get<float>("beta", 0.46F), 0});
}

double mel_of(double hertz) { return 2595 * std::log10(1 + hertz / 700); }
double hertz_of(double mel) { return 700 * (std::pow(10, mel / 2595) - 1); }

// Band i is a triangle over the bins from edge i to edge i + 2.
void mel_weight_matrix(Context& context) {
  const int64_t bands = context.parameters.integer(0);
  const int64_t length = context.parameters.integer(1);
  const double rate = context.parameters.number(2);
  const double low = context.parameters.number(3);
  const double high = context.parameters.number(4);
  require(bands >= 0 && length >= 0 && rate > 0, "sizes and the sample rate must be positive");
  const Shape shape = {length / 2 + 1, bands};
  const auto bin_of = [&](double hertz) {
    return std::floor((static_cast<double>(length) + 1) * hertz / rate);
  };
  require(low >= 0 && low <= high && bin_of(high) < static_cast<double>(shape[0]),
          "the edges must be in order, between 0 and half the sample rate");
  auto* edges = context.memory.table<double>(shape.count(1, 2) + 2);
  const double step = (mel_of(high) - mel_of(low)) / static_cast<double>(bands + 2);
  for (int64_t i = 0; i < bands + 2; ++i)
    edges[i] = bin_of(hertz_of(mel_of(low) + static_cast<double>(i) * step));
  tabulate<kMelWeightMatrix>(context, shape, [=](int64_t position) {
    const int64_t row = position / bands;
    const auto bin = static_cast<double>(row);
    const double* edge = edges + position % bands;
    if (bin == edge[1]) return 1.0;
    if (bin <= edge[0] || bin >= edge[2]) return 0.0;
    const double foot = bin < edge[1] ? edge[0] : edge[2];
    return (bin - foot) / (edge[1] - foot);
  });
}

}  // namespace

OPKILN_KERNEL(HannWindow, hann);
OPKILN_KERNEL(HammingWindow, hamming);
OPKILN_KERNEL(BlackmanWindow, blackman);
OPKILN_KERNEL(MelWeightMatrix, mel_weight_matrix);

}  // namespace opkiln
