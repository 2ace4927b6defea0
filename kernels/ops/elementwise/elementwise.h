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

// Goes over `count` elements of a row in whole blocks. An operand that repeats is one block, and has a step
// of 0.
template <class Result, class A, class B>
using BlockFunction = void (*)(const void* parameters, Result* y, const A* a, const B* b, int a_step,
                               int b_step, int64_t count);

// Does the whole blocks of each row, if the operands lie so that vectors can load them. Returns the columns
// done.
template <class Result, class A, class B>
int64_t combine_blocks(const Plane& plane, BlockFunction<Result, A, B> combine) {
  const bool repeats_a = plane.is_repeated(1), repeats_b = plane.is_repeated(2);
  const int64_t count = plane.columns / kVectorBlock * kVectorBlock;
  if (!plane.is_dense<Result>(0) || !(repeats_a || plane.is_dense<A>(1)) ||
      !(repeats_b || plane.is_dense<B>(2)))
    return 0;
  for (int64_t row = 0; count != 0 && row < plane.rows; ++row) {
    const A* a = plane.row<A>(1, row);
    const B* b = plane.row<B>(2, row);
    A copies_of_a[kVectorBlock];
    B copies_of_b[kVectorBlock];
    const A left = *a;
    const B right = *b;
#pragma omp simd
    for (int lane = 0; lane < kVectorBlock; ++lane) {
      copies_of_a[lane] = left;
      copies_of_b[lane] = right;
    }
    combine(plane.parameters, plane.row<Result>(0, row), repeats_a ? copies_of_a : a,
            repeats_b ? copies_of_b : b, repeats_a ? 0 : kVectorBlock, repeats_b ? 0 : kVectorBlock, count);
  }
  return count;
}

template <class Function>
Function function_from(const void* parameters) {
  if constexpr (std::is_empty_v<Function>) return {};
  return *static_cast<const Function*>(parameters);
}

// Sets operand 0 to `Function(a, b)` of operands 1 and 2. The plane's parameters are the Function, if it has
// any.
template <class A, class B, class Function, bool kVectorized = (kIsBulkType<A> && kIsBulkType<B>)>
void combine_plane(const Plane& plane) {
  using Result = std::invoke_result_t<Function, A, B>;
  int64_t done = 0;
  if constexpr (kVectorized) {
    done = combine_blocks<Result, A, B>(
        plane, [](const void* parameters, Result* y, const A* a, const B* b, int a_step, int b_step,
                  int64_t count) __attribute__((flatten)) {
          const auto function = function_from<Function>(parameters);
          for (const Result* end = y + count; y != end; y += kVectorBlock, a += a_step, b += b_step) {
#pragma omp simd
            for (int lane = 0; lane < kVectorBlock; ++lane) y[lane] = function(a[lane], b[lane]);
          }
        });
  }
  const auto function = function_from<Function>(plane.parameters);
  const Plane::Operand y = plane.operands[0], a = plane.operands[1], b = plane.operands[2];
  for (int64_t row = 0, columns = plane.columns; done < columns && row < plane.rows; ++row) {
    char* to = y.data + row * y.row_step;
    const char *left = a.data + row * a.row_step, *right = b.data + row * b.row_step;
    for (int64_t i = done; i < columns; ++i) {
      *reinterpret_cast<Result*>(to + i * y.column_step) =
          function(*reinterpret_cast<const A*>(left + i * a.column_step),
                   *reinterpret_cast<const B*>(right + i * b.column_step));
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
