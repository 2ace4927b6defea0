// Operators that compute each element from the inputs' elements in the same place, in either layout.
#pragma once

#include <type_traits>

#include "base/vectorize.h"
#include "ops/elementwise/combination.h"
#include "ops/shared/lanes.h"
#include "runtime/context.h"
#include "runtime/effect.h"
#include "types/convert.h"
#include "types/dispatch.h"

namespace opkiln {

// The costs of a function from curves.h, and of one from libm.
inline constexpr int kCurveCost = 6;
inline constexpr int kLibraryCallCost = 40;

// All of map_elements that does not depend on its types.
void map_by(Context& context, ElementType result_type, ElementMap map, const void* function, int cost);

// The loops of `vectorized`, spelt out: through that, GCC flattens `function` only if it happens to compile
// it first.
template <class T, class Function>
[[gnu::flatten]] void map_with(const void* function, const void* from, void* to, int64_t count) {
  using Result = std::invoke_result_t<Function, T>;
  // GCC gives all of a loop's types vectors of one size, so bytes must fill one.
  constexpr int kBlock = sizeof(T) == 1 || sizeof(Result) == 1 ? lanes::kVectorBytes : kVectorBlock;
  const Function local = *static_cast<const Function*>(function);
  const auto* x = static_cast<const T*>(from);
  auto* y = static_cast<Result*>(to);
  for (; count >= kBlock; count -= kBlock, x += kBlock, y += kBlock) {
#pragma omp simd
    for (int lane = 0; lane < kBlock; ++lane) y[lane] = local(x[lane]);
  }
  for (int64_t i = 0; i < count; ++i) y[i] = local(x[i]);
}

// Sets output 0 to `function(x)` for each element x of input 0. `cost` is as in Steps::sweep.
template <class T, class Function>
void map_elements(Context& context, ElementType result_type, const Function& function, int cost = 1) {
  map_by(context, result_type, map_with<T, Function>, &context.memory.keep(function), cost);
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

// Sets output 0 by sweeping `function` over the node's `count` inputs, broadcast against each other.
void sweep_inputs(Context& context, int count, ElementType result_type, PlaneFunction function, int cost = 1);

// As sweep_inputs for any number of inputs: `function` combines the result so far with each in turn.
const Tensor& fold_inputs(Context& context, PlaneFunction function);

// Records a step that calls `fail` if input 1, of an integer type, holds a zero.
void refuse_zero_divisor(Context& context);

// The type of all the inputs from `first` on; calls `fail` if they differ.
ElementType common_type(const Context& context, int first = 0);

}  // namespace opkiln
