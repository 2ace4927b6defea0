// The circular and hyperbolic functions. Tanh is in activations.cc.
#include <algorithm>

#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"
#include "ops/shared/lanes.h"
#include "ops/shared/trigonometry.h"

namespace opkiln {
namespace {

constexpr TypeArgument kAngle = input(0, kFloats);

constexpr Declaration kSin{.id = "Sin", .since = 7, .arguments = {kAngle}};
constexpr Declaration kCos{.id = "Cos", .since = 7, .arguments = {kAngle}};
constexpr Declaration kTan{.id = "Tan", .since = 7, .arguments = {kAngle}};
constexpr Declaration kAsin{.id = "Asin", .since = 7, .arguments = {kAngle}};
constexpr Declaration kAcos{.id = "Acos", .since = 7, .arguments = {kAngle}};
constexpr Declaration kAtan{.id = "Atan", .since = 7, .arguments = {kAngle}};
constexpr Declaration kSinh{.id = "Sinh", .since = 9, .arguments = {kAngle}};
constexpr Declaration kCosh{.id = "Cosh", .since = 9, .arguments = {kAngle}};
constexpr Declaration kAsinh{.id = "Asinh", .since = 9, .arguments = {kAngle}};
constexpr Declaration kAcosh{.id = "Acosh", .since = 9, .arguments = {kAngle}};
constexpr Declaration kAtanh{.id = "Atanh", .since = 9, .arguments = {kAngle}};

template <class T, T (*kFunction)(T)>
struct Calling {
  [[gnu::flatten]] T operator()(T x) const { return kFunction(x); }
};

template <class T, T (*kFunction)(T)>
void map_all(const void* /*function*/, const void* from, void* to, int64_t count) {
  static constexpr Calling<T, kFunction> kCall;
  map_with<T, Calling<T, kFunction>>(&kCall, from, to, count);
}

template <class T>
[[gnu::flatten]] T widest_of(const T* angles, int64_t count) {
  return lanes::fold(count, T{0}, lanes::kGreater, [=](auto at) {
    const auto angle = at.load(angles);
    return angle < 0 ? -angle : angle;
  });
}

// libm takes the rare angle that is too wide.
template <class T, T (*kNear)(T), T (*kAny)(T)>
void map_angles(const void* /*function*/, const void* from, void* to, int64_t count) {
  constexpr int64_t kPart = 512;
  for (int64_t done = 0; done < count; done += kPart) {
    const T* x = static_cast<const T*>(from) + done;
    T* y = static_cast<T*>(to) + done;
    const int64_t length = std::min(kPart, count - done);
    if (widest_of(x, length) <= curves::kWidestAngle) {
      map_all<T, kNear>(nullptr, x, y, length);
    } else {
      std::transform(x, x + length, y, kAny);
    }
  }
}

template <const Declaration& kKernel, ElementMap kOfFloats, ElementMap kOfDoubles>
void apply(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    if constexpr (std::is_same_v<T, float>) {
      map_by(context, type, kOfFloats, nullptr, 2 * kCurveCost);
    } else {
      map_by(context, type, kOfDoubles, nullptr, kLibraryCallCost);
    }
  });
}

}  // namespace

OPKILN_KERNEL(Sin, apply<kSin, map_angles<float, curves::sin, sinf>, map_angles<double, curves::sin, sin>>);
OPKILN_KERNEL(Cos, apply<kCos, map_angles<float, curves::cos, cosf>, map_angles<double, curves::cos, cos>>);
OPKILN_KERNEL(Tan, apply<kTan, map_angles<float, curves::tan, tanf>, map_all<double, tan>>);
OPKILN_KERNEL(Asin, apply<kAsin, map_all<float, curves::asin>, map_all<double, asin>>);
OPKILN_KERNEL(Acos, apply<kAcos, map_all<float, curves::acos>, map_all<double, acos>>);
OPKILN_KERNEL(Atan, apply<kAtan, map_all<float, curves::atan>, map_all<double, atan>>);
OPKILN_KERNEL(Sinh, apply<kSinh, map_all<float, curves::sinh>, map_all<double, sinh>>);
OPKILN_KERNEL(Cosh, apply<kCosh, map_all<float, curves::cosh>, map_all<double, cosh>>);
OPKILN_KERNEL(Asinh, apply<kAsinh, map_all<float, curves::asinh>, map_all<double, asinh>>);
OPKILN_KERNEL(Acosh, apply<kAcosh, map_all<float, curves::acosh>, map_all<double, acosh>>);
OPKILN_KERNEL(Atanh, apply<kAtanh, map_all<float, curves::atanh>, map_all<double, atanh>>);

}  // namespace opkiln
