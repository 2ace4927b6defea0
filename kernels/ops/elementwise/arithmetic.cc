// Add, Sub, Mul, Div and PRelu. Integers wrap around.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kOperand =
    input(0, kFloats | kIndexes | kUint32 | kUint64).since(14, kNumbers).always(kIndexes);

// Before opset 7 the second input could start at a given axis, rather than end at the last.
void refuse_old_broadcasting(Verdict& verdict) {
  if (!verdict.attributes.has("axis")) return;
  require_extra<Extra::kOldBroadcasting>();
  const int first = verdict.input(0).rank, second = verdict.input(1).rank;
  verdict.doubt = first < 0 || second < 0 ? "broadcasting from an axis" : nullptr;
  require(verdict.doubt != nullptr || verdict.attributes.required<int64_t>("axis") + second == first,
          "broadcasting from an axis");
}

ExtraSet old_broadcasting(const Verdict& verdict) {
  return verdict.attributes.has("axis") ? Extra::kOldBroadcasting : ExtraSet();
}

constexpr Declaration computes(std::string_view id) {
  return {.id = id,
          .signature = "A B:0 -> C",
          .attributes = {"axis:int broadcast:flag"},
          .arguments = {kOperand},
          .classify = refuse_old_broadcasting,
          .extras = old_broadcasting};
}

constexpr Declaration kAdd = computes("Add");
constexpr Declaration kSub = computes("Sub");
constexpr Declaration kMul = computes("Mul");
constexpr Declaration kDiv = computes("Div");
constexpr Declaration kPRelu{.id = "PRelu",
                             .since = 7,
                             .signature = "X slope:0 -> Y",
                             .arguments = {input(0, kFloats).since(9, kIndexes | kUint32 | kUint64)}};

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

// No CPU here divides vectors of integers, but real numbers that are wide enough give the same quotients.
struct Over {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T> && sizeof(T) < 8) {
      using Real = std::conditional_t<(sizeof(T) < 4), float, double>;
      return converted<T>(static_cast<Real>(a) / static_cast<Real>(b));
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return b == -1 ? 0 - a : a / b;  // The least integer over -1 would trap.
    } else {
      return a / b;
    }
  }
};

struct Leak {
  template <class T>
  T operator()(T x, T slope) const {
    return x > 0 ? x : x * slope;
  }
};

bool starts_at_an_axis(const Context& context) {
  return built_with(Extra::kOldBroadcasting) && context.attributes.has("axis");
}

ElementType operand_type(const Context& context) {
  const ElementType type = common_type(context);
  require(!starts_at_an_axis(context) ||
              context.attributes.required<int64_t>("axis") + context.inputs.tensor(1).rank() ==
                  context.inputs.tensor(0).rank(),
          "the second input does not end at the last axis");
  return type;
}

template <const Declaration& kKernel, class Function>
void arithmetic(Context& context) {
  const ElementType type = operand_type(context);
  sweep_inputs(context, 2, type, dispatch<enabled(kKernel), PlaneFunction>(type, [&]<class T>() {
                 constexpr bool kDivides = std::is_same_v<Function, Over>;
                 if constexpr (kDivides && std::is_integral_v<T>) refuse_zero_divisor(context);
                 constexpr bool kHasVectors = !kDivides || !std::is_integral_v<T> || sizeof(T) < 8;
                 return combine_plane < Function, kHasVectors && kIsBulk<T>, T, T > ;
               }));
}

// The input that is not fed; null under the broadcasting of opsets before 7.
const Tensor* other_operand(const Context& context, int fed_input) {
  return context.inputs.count() == 2 && !starts_at_an_axis(context) ? &context.inputs.tensor(1 - fed_input)
                                                                    : nullptr;
}

Effect add_effect(Context& context, int fed_input) {
  const Tensor* terms = other_operand(context, fed_input);
  return terms != nullptr ? Effect{.kind = Effect::Kind::kAffine, .terms = terms} : Effect{};
}

Effect mul_effect(Context& context, int fed_input) {
  const Tensor* factors = other_operand(context, fed_input);
  return factors != nullptr ? Effect{.kind = Effect::Kind::kAffine, .factors = factors} : Effect{};
}

Effect prelu_effect(Context& context, int fed_input) {
  const Tensor* slopes = fed_input == 0 ? other_operand(context, fed_input) : nullptr;
  return slopes != nullptr ? Effect{.kind = Effect::Kind::kLeak, .factors = slopes} : Effect{};
}

}  // namespace

OPKILN_FUSABLE_KERNEL(Add, add_effect, arithmetic<kAdd, Plus>);
OPKILN_KERNEL(Sub, arithmetic<kSub, Minus>);
OPKILN_FUSABLE_KERNEL(Mul, mul_effect, arithmetic<kMul, Times>);
OPKILN_KERNEL(Div, arithmetic<kDiv, Over>);
OPKILN_FUSABLE_KERNEL(PRelu, prelu_effect, arithmetic<kPRelu, Leak>);

}  // namespace opkiln
