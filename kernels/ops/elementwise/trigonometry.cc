// The circular and hyperbolic functions. Doubles go to libm. Tanh is in activations.cc.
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

template <float (*kFunction)(float)>
struct Calling {
  [[gnu::flatten]] float operator()(float x) const { return kFunction(x); }
};

template <float (*kFunction)(float)>
void map_floats(const void* /*function*/, const void* from, void* to, int64_t count) {
  static constexpr Calling<kFunction> kCall;
  map_with<float, Calling<kFunction>>(&kCall, from, to, count);
}

[[gnu::flatten]] float widest_of(const float* angles, int64_t count) {
  return lanes::fold(count, 0.0F, lanes::kGreater, [=](auto at) {
    const auto angle = at.load(angles);
    return angle < 0 ? -angle : angle;
  });
}

// libm takes the rare angle that is too wide.
template <float (*kNear)(float), float (*kAny)(float)>
void map_angles(const void* /*function*/, const void* from, void* to, int64_t count) {
  constexpr int64_t kPart = 512;
  for (int64_t done = 0; done < count; done += kPart) {
    const float* x = static_cast<const float*>(from) + done;
    float* y = static_cast<float*>(to) + done;
    const int64_t length = std::min(kPart, count - done);
    if (widest_of(x, length) <= curves::kWidestAngle) {
      map_floats<kNear>(nullptr, x, y, length);
    } else {
      std::transform(x, x + length, y, kAny);
    }
  }
}

template <const Declaration& kKernel, ElementMap kOfFloats, double (*kPrecise)(double)>
void apply(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    if constexpr (std::is_same_v<T, float>) {
      map_by(context, type, kOfFloats, nullptr, 2 * kCurveCost);
    } else {
      map_elements<T>(context, type, kPrecise, kLibraryCallCost);
    }
  });
}

}  // namespace

OPKILN_KERNEL(Sin, apply<kSin, map_angles<curves::sin, sinf>, sin>);
OPKILN_KERNEL(Cos, apply<kCos, map_angles<curves::cos, cosf>, cos>);
OPKILN_KERNEL(Tan, apply<kTan, map_angles<curves::tan, tanf>, tan>);
OPKILN_KERNEL(Asin, apply<kAsin, map_floats<curves::asin>, asin>);
OPKILN_KERNEL(Acos, apply<kAcos, map_floats<curves::acos>, acos>);
OPKILN_KERNEL(Atan, apply<kAtan, map_floats<curves::atan>, atan>);
OPKILN_KERNEL(Sinh, apply<kSinh, map_floats<curves::sinh>, sinh>);
OPKILN_KERNEL(Cosh, apply<kCosh, map_floats<curves::cosh>, cosh>);
OPKILN_KERNEL(Asinh, apply<kAsinh, map_floats<curves::asinh>, asinh>);
OPKILN_KERNEL(Acosh, apply<kAcosh, map_floats<curves::acosh>, acosh>);
OPKILN_KERNEL(Atanh, apply<kAtanh, map_floats<curves::atanh>, atanh>);

}  // namespace opkiln
