// Casts between numbers and strings.
#pragma once

#include <type_traits>

#include "runtime/context.h"

namespace opkiln {

// Sets output 0 to the decimal text of input 0.
void print_numbers(Context& context);

// These call `fail` unless the text starts with a number.
double parse_real(std::string_view text);
int64_t parse_integer(std::string_view text);

template <class T>
const Tensor& parse_numbers(Context& context, ElementType type) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor& y = context.outputs.make(0, type, x.shape);
  context.steps.run([from = x.as<std::string_view>(), to = y.as<T>(), count = x.count()](Step step) {
    const std::string_view* texts = step.open(from);
    T* numbers = step.open(to);
    for (int64_t i = 0; i < count; ++i) {
      if constexpr (std::is_floating_point_v<T>) {
        numbers[i] = static_cast<T>(parse_real(texts[i]));
      } else {
        numbers[i] = static_cast<T>(parse_integer(texts[i]));
      }
    }
  });
  return y;
}

}  // namespace opkiln
