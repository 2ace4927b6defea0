// Operators that compute each element from the inputs' elements in the same place, in either layout.
#pragma once

#include <type_traits>

#include "base/vectorize.h"
#include "runtime/context.h"
#include "runtime/effect.h"
#include "types/convert.h"
#include "types/dispatch.h"

namespace opkiln {

// The costs of a function from curves.h, and of one from libm.
inline constexpr int kCurveCost = 6;
inline constexpr int kLibraryCallCost = 40;

// All of map_elements that does not depend on its types.
const Tensor& map_by(Context& context, ElementType result_type, ElementMap map, const void* function,
                     int cost);

// The loops of `vectorized`, spelt out: through that, GCC flattens `function` only if it happens to compile
// it first.
template <class T, class Function>
[[gnu::flatten]] void map_with(const void* function, const void* from, void* to, int64_t count) {
  const Function local = *static_cast<const Function*>(function);
  const auto* x = static_cast<const T*>(from);
  auto* y = static_cast<std::invoke_result_t<Function, T>*>(to);
  for (; count >= kVectorBlock; count -= kVectorBlock, x += kVectorBlock, y += kVectorBlock) {
#pragma omp simd
    for (int lane = 0; lane < kVectorBlock; ++lane) y[lane] = local(x[lane]);
  }
  for (int64_t i = 0; i < count; ++i) y[i] = local(x[i]);
}

// Sets output 0 to `function(x)` for each element x of input 0. `cost` is as in Steps::sweep.
template <class T, class Function>
const Tensor& map_elements(Context& context, ElementType result_type, const Function& function,
                           int cost = 1) {
  return map_by(context, result_type, map_with<T, Function>, &context.memory.keep(function), cost);
}

template <class T, class Function>
struct KeepingType {
  [[gnu::flatten]] T operator()(T x) const { return converted<T>(function(x)); }

  Function function;
};

// map_elements for a generic function whose result has its argument's type.
template <TypeSet kEnabled, class Function>
void map_input(Context& context, const Function& function, int cost = 1) {
  const ElementType type = context.inputs.value(0).type;
  dispatch<kEnabled>(
      type, [&]<class T>() { map_elements<T>(context, type, KeepingType<T, Function>{function}, cost); });
}

// The effect of an operator that is one `Function` of a float, without parameters.
template <class Function>
Effect curve_effect(Context& /*context*/, int /*fed_input*/) {
  static constexpr KeepingType<float, Function> kFunction = {};
  return {.kind = Effect::Kind::kCurve, .curve = {map_with<float, KeepingType<float, Function>>, &kFunction}};
}

// GCC does not vectorise loads of bool, so loops read it as a byte.
template <class T>
using Loaded = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

// Only the types that large tensors have get vector loops, which take twice the code.
template <class T>
inline constexpr bool kIsBulkType = std::is_same_v<T, float> || std::is_same_v<T, int32_t> || sizeof(T) == 1;

// Sets operand 0 to `Function(a, b)` of operands 1 and 2. The plane's parameters are the Function, if it has
// any.
template <class A, class B, class Function, bool kVectorized = (kIsBulkType<A> && kIsBulkType<B>)>
[[gnu::flatten]] void combine_plane(const Plane& shared) {
  using Result = std::invoke_result_t<Function, A, B>;
  const Plane plane = shared;
  Function function{};
  if constexpr (!std::is_empty_v<Function>) function = *static_cast<const Function*>(plane.parameters);
  // Whole blocks go through one vector loop, in which an operand that repeats is a block of copies.
  constexpr int kBlock = kVectorBlock;
  const bool repeats_a = plane.is_repeated(1), repeats_b = plane.is_repeated(2);
  const bool has_blocks = kVectorized && plane.is_dense<Result>(0) && (repeats_a || plane.is_dense<A>(1)) &&
                          (repeats_b || plane.is_dense<B>(2)) && plane.columns >= kBlock;
  for (int64_t row = 0; row < plane.rows; ++row) {
    int64_t i = 0;
    if (has_blocks) {
      Result* y = plane.row<Result>(0, row);
      const A* a = plane.row<A>(1, row);
      const B* b = plane.row<B>(2, row);
      A copies_of_a[kBlock];
      B copies_of_b[kBlock];
      vectorized(kBlock, [&, left = *a, right = *b](int64_t lane) {
        copies_of_a[lane] = left;
        copies_of_b[lane] = right;
      });
      if (repeats_a) a = copies_of_a;
      if (repeats_b) b = copies_of_b;
      for (; i + kBlock <= plane.columns;
           i += kBlock, a += repeats_a ? 0 : kBlock, b += repeats_b ? 0 : kBlock)
        vectorized(kBlock, [=](int64_t lane) { y[i + lane] = function(a[lane], b[lane]); });
    }
    for (; i < plane.columns; ++i) {
      plane.at<Result>(0, row, i) = function(plane.at<A>(1, row, i), plane.at<B>(2, row, i));
    }
  }
}

// Sets output 0 by sweeping `function` over the node's `count` inputs, broadcast against each other.
void sweep_inputs(Context& context, int count, ElementType result_type, PlaneFunction function, int cost = 1);

// As sweep_inputs for any number of inputs: `function` combines the result so far with each in turn.
const Tensor& fold_inputs(Context& context, PlaneFunction function);

// Records a step that calls `fail` if input 1, of an integer type, holds a zero.
void refuse_zero_divisor(Context& context);

// The type of all the inputs from `first` on; calls `fail` if they differ.
ElementType common_type(const Context& context, int first = 0);

}  // namespace opkiln
