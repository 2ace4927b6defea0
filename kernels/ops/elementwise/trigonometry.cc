// The circular and hyperbolic functions, from libm. Tanh is in activations.cc.
#include <cmath>

#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"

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

// The function is passed by address, so that all the operators share one loop for each type.
template <const Declaration& kKernel, float (*kSingle)(float), double (*kPrecise)(double)>
void apply(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  dispatch<enabled(kKernel)>(type, [&]<class T>() {
    if constexpr (std::is_same_v<T, float>) {
      map_elements<T>(context, type, kSingle, kLibraryCallCost);
    } else {
      map_elements<T>(context, type, kPrecise, kLibraryCallCost);
    }
  });
}

}  // namespace

OPKILN_KERNEL(Sin, apply<kSin, sinf, sin>);
OPKILN_KERNEL(Cos, apply<kCos, cosf, cos>);
OPKILN_KERNEL(Tan, apply<kTan, tanf, tan>);
OPKILN_KERNEL(Asin, apply<kAsin, asinf, asin>);
OPKILN_KERNEL(Acos, apply<kAcos, acosf, acos>);
OPKILN_KERNEL(Atan, apply<kAtan, atanf, atan>);
OPKILN_KERNEL(Sinh, apply<kSinh, sinhf, sinh>);
OPKILN_KERNEL(Cosh, apply<kCosh, coshf, cosh>);
OPKILN_KERNEL(Asinh, apply<kAsinh, asinhf, asinh>);
OPKILN_KERNEL(Acosh, apply<kAcosh, acoshf, acosh>);
OPKILN_KERNEL(Atanh, apply<kAtanh, atanhf, atanh>);

}  // namespace opkiln
