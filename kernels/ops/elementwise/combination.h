// The loops of functions of several elements, whose operands broadcast.
#pragma once

#include <type_traits>
#include <utility>

#include "base/extras.h"
#include "base/vectorize.h"
#include "simd/plane.h"

namespace opkiln {

// Where vectors load an operand from. One that repeats is a single block, with a step of 0.
struct Blocks {
  const char* data;
  int64_t step;
};

using BlockLoop = void (*)(const void* parameters, void* y, int64_t count, const Blocks* inputs);

// Does the whole blocks of each row, if the operands lie so that vectors can load them. Returns the columns
// done. `sizes` has a byte for each operand's element size, which is 8 at most.
int64_t combine_blocks(const Plane& plane, uint32_t sizes, BlockLoop loop);

template <class Result, class Operands, class... Inputs>
struct CombiningLoops;

// The inputs are the plane's operands from 1 on. Its parameters are the Function, if that has any.
template <class Result, int... kInput, class... Inputs>
struct CombiningLoops<Result, std::integer_sequence<int, kInput...>, Inputs...> {
  static constexpr uint32_t kSizes = sizeof(Result) | ((sizeof(Inputs) << 8 * (1 + kInput)) | ...);

  template <class Function>
  static Function function_from(const void* parameters) {
    if constexpr (std::is_empty_v<Function>) return {};
    return *static_cast<const Function*>(parameters);
  }

  template <class Function>
  [[gnu::flatten]] static void block_loop(const void* parameters, void* result, int64_t count,
                                          const Blocks* blocks) {
    static_assert(sizeof(Result) <= 8 && ((sizeof(Inputs) <= 8) && ...));
    const auto function = function_from<Function>(parameters);
    Blocks inputs[] = {blocks[kInput]...};
    auto* y = static_cast<Result*>(result);
    for (const Result* end = y + count; y != end; y += kVectorBlock) {
      combine_block(function, y, reinterpret_cast<const Inputs*>(inputs[kInput].data)...);
      ((inputs[kInput].data += inputs[kInput].step), ...);
    }
  }

  template <class Function>
  [[gnu::always_inline]] static void combine_block(const Function& function, Result* y, const Inputs*... x) {
#pragma omp simd
    for (int lane = 0; lane < kVectorBlock; ++lane) y[lane] = function(x[lane]...);
  }

  template <class Function>
  [[gnu::flatten]] static void one_by_one(const Plane& plane, int64_t first) {
    const auto function = function_from<Function>(plane.parameters);
    Plane::Operand all[] = {plane.operands[0], plane.operands[1 + kInput]...};
    for (int64_t rows = plane.rows, columns = plane.columns; first < columns && rows > 0; --rows) {
      for (int64_t i = first; i < columns; ++i) {
        *reinterpret_cast<Result*>(all[0].data + i * all[0].column_step) = function(
            *reinterpret_cast<const Inputs*>(all[1 + kInput].data + i * all[1 + kInput].column_step)...);
      }
      all[0].data += all[0].row_step;
      ((all[1 + kInput].data += all[1 + kInput].row_step), ...);
    }
  }
};

// Whether tensors of T repay vector loops. A small library takes all wide integers for shapes.
template <class T>
inline constexpr bool kIsBulk = !std::is_integral_v<T> || sizeof(T) < 4 || built_with(Extra::kFastPaths);

// A PlaneFunction that sets operand 0 to a Function of the others. Vector loops take twice the code.
template <class Function, bool kVectorized, class... Inputs>
void combine_plane(const Plane& plane) {
  using Loops = CombiningLoops<std::invoke_result_t<Function, Inputs...>,
                               std::make_integer_sequence<int, sizeof...(Inputs)>, Inputs...>;
  int64_t done = 0;
  if constexpr (kVectorized)
    done = combine_blocks(plane, Loops::kSizes, Loops::template block_loop<Function>);
  Loops::template one_by_one<Function>(plane, done);
}

}  // namespace opkiln
