// Pow and Mod.
#include <cmath>
#include <limits>

#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"
#include "types/convert.h"

namespace opkiln {
namespace {

constexpr Declaration kPow{
    .id = "Pow",
    .since = 7,
    .signature = "X Y -> Z",
    .arguments = {input(0, kFloats).since(12, kIndexes), input(1, kFloats).since(12, kIntegers)},
    .combined = true};

void classify_remainder(Verdict& verdict) {
  if (kFloats.contains(verdict.input(0).type) && !verdict.attributes.flag("fmod"))
    verdict.needs_revision(1, "floats and fmod=0");
}

constexpr Declaration kMod{.id = "Mod",
                           .since = 10,
                           .signature = "A B:0 -> C",
                           .attributes = {"fmod:flag"},
                           .arguments = {input(0, kNumbers)},
                           .classify = classify_remainder};

// Exact, and wrapping around as repeated Mul would. A negative power is a fraction, cut to an integer.
template <class T, class Exponent>
T integer_power(T base, Exponent exponent) {
  if constexpr (std::is_signed_v<Exponent>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
  }
  T result = 1;
  for (uint64_t bits = exponent; bits != 0; bits /= 2, base *= base) {  // NOLINT(*-signed-char-misuse)
    if (bits % 2 != 0) result *= base;
  }
  return result;
}

template <class T, class Exponent>
constexpr bool kHasCurve =
    std::is_same_v<T, float>&& std::is_same_v<Exponent, float>&& built_with(Extra::kFastPaths);

struct Power {
  template <class T, class Exponent>
  T operator()(T base, Exponent exponent) const {
    if constexpr (std::is_integral_v<T> && std::is_integral_v<Exponent>) {
      return integer_power(base, exponent);
    } else if constexpr (kHasCurve<T, Exponent>) {
      return curves::pow(base, exponent);
    } else {
      return converted<T>(std::pow(base, exponent));
    }
  }
};

// Nearly every Pow of a real model is one of these, in a norm or a spectrum's magnitude.
template <class T>
bool raise_to_common_constant(Context& context) {
  const Tensor& base = context.inputs.tensor(0);
  const Tensor& exponent = context.inputs.tensor(1);
  if (exponent.constancy == Constancy::kVariable || exponent.count() != 1 || exponent.rank() > base.rank())
    return false;
  if (std::is_integral_v<T> && !kIntegers.contains(exponent.type)) return false;
  const double power = context.parameters.number(1);
  if (power == 2) map_elements<T>(context, base.type, [](T x) { return x * x; });
  if (power == 3) map_elements<T>(context, base.type, [](T x) { return x * x * x; });
  if constexpr (std::is_floating_point_v<T>) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    if (power == 0.5)
      map_elements<T>(context, base.type, [](T x) { return x == -kInfinity ? kInfinity : std::sqrt(x) + 0; });
  }
  return power == 2 || power == 3 || power == 0.5;
}

void power(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  dispatch_exact<stored_as(enabled(kPow))>(stored_as(type), [&]<ElementType kBase>() {
    using T = Stored<kBase>;
    if (raise_to_common_constant<T>(context)) return;
    const auto plane = dispatch<enabled_with(kPow, kBase), PlaneFunction>(
        context.inputs.value(1).type,
        []<class Exponent>() { return combine_plane<Power, kHasCurve<T, Exponent>, T, Exponent>; });
    sweep_inputs(context, 2, type, plane, kLibraryCallCost);
  });
}

// Doubles have the bits for the exact remainder of floats, unless the quotient is huge.
float remainder_of(float a, float b) {
  const double quotient = double{a} / b;
  if (!(std::fabs(quotient) < 0x1p28 && std::isfinite(b))) return std::fmod(a, b);
  return std::copysign(static_cast<float>(a - static_cast<int32_t>(quotient) * double{b}), a);
}
double remainder_of(double a, double b) { return std::fmod(a, b); }

// C's remainder has the sign of the dividend, and Python's that of the divisor.
template <bool kAsInC>
struct Remainder {
  template <class T>
  T operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      const T rest = remainder_of(a, b);
      return kAsInC ? rest : rest == 0 ? std::copysign(T{0}, b) : (rest < 0) != (b < 0) ? rest + b : rest;
    } else if constexpr (std::is_unsigned_v<T>) {
      return a % b;
    } else {
      const T rest = b == -1 ? 0 : a % b;  // The least integer over -1 would trap.
      if constexpr (kAsInC) return rest;
      const int64_t signs_differ = (int64_t{rest} ^ b) & (rest | -int64_t{rest});  // In its own sign.
      return rest + (b & signs_differ >> 63);
    }
  }
};

void modulo(Context& context) {
  const ElementType type = common_type(context);
  const bool as_in_c = context.attributes.flag("fmod");
  const auto plane = dispatch<enabled(kMod), PlaneFunction>(type, [&]<class T>() -> PlaneFunction {
    if constexpr (std::is_integral_v<T>) refuse_zero_divisor(context);
    if constexpr (std::is_signed_v<T>) {
      if (!as_in_c) return combine_plane<Remainder<false>, /*kVectorized=*/false, T, T>;
    }
    return combine_plane<Remainder<true>, /*kVectorized=*/false, T, T>;
  });
  sweep_inputs(context, 2, type, plane, kLibraryCallCost);
}

}  // namespace

OPKILN_KERNEL(Pow, power);
OPKILN_KERNEL(Mod, modulo);

}  // namespace opkiln
