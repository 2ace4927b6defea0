// Add, Sub, Mul, Div and PRelu. Integers wrap around.
#include "ops/common/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kOperand =
    input(0, kFloats | kIndexes | kUint32 | kUint64).since(14, kNumbers).always(kIndexes);

constexpr Declaration kAdd{.id = "Add", .arguments = {kOperand}};
constexpr Declaration kSub{.id = "Sub", .arguments = {kOperand}};
constexpr Declaration kMul{.id = "Mul", .arguments = {kOperand}};
constexpr Declaration kDiv{.id = "Div", .arguments = {kOperand}};
constexpr Declaration kPRelu{
    .id = "PRelu", .since = 7, .arguments = {input(0, kFloats).since(9, kIndexes | kUint32 | kUint64)}};

struct Plus {
  template <class T>
  T operator()(T a, T b) const {
    return a + b;
  }
};

struct Minus {
  template <class T>
  T operator()(T a, T b) const {
    return a - b;
  }
};

struct Times {
  template <class T>
  T operator()(T a, T b) const {
    return a * b;
  }
};

struct Over {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      if (b == -1) return 0 - a;  // The least integer over -1 would trap.
    }
    return a / b;
  }
};

struct Leak {
  template <class T>
  T operator()(T x, T slope) const {
    return x > 0 ? x : x * slope;
  }
};

template <const Declaration& kKernel, class Function>
void arithmetic(Context& context) {
  const ElementType type = common_type(context);
  sweep_inputs(context, 2, type, dispatch<enabled(kKernel), PlaneFunction>(type, []<class T>() {
                 return combine_plane<T, T, Function>;
               }));
}

void divide(Context& context) {
  if (kIntegers.contains(common_type(context))) refuse_zero_divisor(context);
  arithmetic<kDiv, Over>(context);
}

}  // namespace

OPKILN_KERNEL(Add, arithmetic<kAdd, Plus>);
OPKILN_KERNEL(Sub, arithmetic<kSub, Minus>);
OPKILN_KERNEL(Mul, arithmetic<kMul, Times>);
OPKILN_KERNEL(Div, divide);
OPKILN_KERNEL(PRelu, arithmetic<kPRelu, Leak>);

}  // namespace opkiln
