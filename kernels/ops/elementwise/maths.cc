// Signs, rounding, roots, Exp, Log and Erf.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/curves.h"

namespace opkiln {
namespace {

constexpr Declaration kNeg{.id = "Neg", .since = 6, .arguments = {input(0, kFloats | kSigned)}};
constexpr Declaration kAbs{.id = "Abs", .since = 6, .arguments = {input(0, kNumbers)}};
constexpr Declaration kSign{.id = "Sign", .since = 9, .arguments = {input(0, kNumbers)}};
constexpr Declaration kFloor{.id = "Floor", .since = 6, .arguments = {input(0, kFloats)}};
constexpr Declaration kCeil{.id = "Ceil", .since = 6, .arguments = {input(0, kFloats)}};
constexpr Declaration kRound{.id = "Round", .since = 11, .arguments = {input(0, kFloats)}};
constexpr Declaration kReciprocal{.id = "Reciprocal", .since = 6, .arguments = {input(0, kFloats)}};
constexpr Declaration kSqrt{.id = "Sqrt", .since = 6, .arguments = {input(0, kFloats)}};
constexpr Declaration kExp{.id = "Exp", .since = 6, .arguments = {input(0, kFloats)}};
constexpr Declaration kLog{.id = "Log", .since = 6, .arguments = {input(0, kFloats)}};
constexpr Declaration kErf{.id = "Erf", .since = 9, .arguments = {input(0, kFloats)}};

void negative(Context& context) {
  map_input<enabled(kNeg)>(context, [](auto x) { return -x; });
}

void absolute(Context& context) {
  map_input<enabled(kAbs)>(context, []<class T>(T x) {
    if constexpr (std::is_unsigned_v<T>) {
      return x;
    } else if constexpr (std::is_integral_v<T>) {
      return x < 0 ? -x : x;
    } else {
      return std::fabs(x);
    }
  });
}

void sign(Context& context) {
  map_input<enabled(kSign)>(context, []<class T>(T x) { return x > 0 ? T(1) : x < T(0) ? T(-1) : x; });
}

void round_down(Context& context) {
  map_input<enabled(kFloor)>(context, [](auto x) { return std::floor(x); });
}

void round_up(Context& context) {
  map_input<enabled(kCeil)>(context, [](auto x) { return std::ceil(x); });
}

void round_to_even(Context& context) {
  map_input<enabled(kRound)>(context, [](auto x) { return std::nearbyint(x); });
}

void reciprocal(Context& context) {
  map_input<enabled(kReciprocal)>(context, [](auto x) { return 1 / x; });
}

void square_root(Context& context) {
  map_input<enabled(kSqrt)>(context, [](auto x) { return std::sqrt(x); });
}

void exponential(Context& context) {
  map_input<enabled(kExp)>(
      context, [](auto x) { return curves::exp(x); }, kCurveCost);
}

void logarithm(Context& context) {
  map_input<enabled(kLog)>(
      context, [](auto x) { return curves::log(x); }, kCurveCost);
}

void error_function(Context& context) {
  map_input<enabled(kErf)>(
      context, [](auto x) { return curves::erf(x); }, kCurveCost);
}

}  // namespace

OPKILN_KERNEL(Neg, negative);
OPKILN_KERNEL(Abs, absolute);
OPKILN_KERNEL(Sign, sign);
OPKILN_KERNEL(Floor, round_down);
OPKILN_KERNEL(Ceil, round_up);
OPKILN_KERNEL(Round, round_to_even);
OPKILN_KERNEL(Reciprocal, reciprocal);
OPKILN_KERNEL(Sqrt, square_root);
OPKILN_KERNEL(Exp, exponential);
OPKILN_KERNEL(Log, logarithm);
OPKILN_KERNEL(Erf, error_function);

}  // namespace opkiln
