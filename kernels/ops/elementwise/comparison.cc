// Comparisons, and the tests for infinity and NaN.
#include <cmath>
#include <limits>

#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr TypeArgument kOrdered = input(0, kFloats).since(9, kNumbers);
constexpr TypeArgument kAnyFloat = input(0, kFloats).since(20, kFloat8s);

constexpr Declaration kEqual{
    .id = "Equal",
    .since = 7,
    .signature = "A B:0 -> C:bool",
    .arguments = {input(0, kIndexes | kBool | kFloats).since(11, kNumbers).since(19, kString)}};
constexpr Declaration kLess{
    .id = "Less", .since = 7, .signature = "A B:0 -> C:bool", .arguments = {kOrdered}};
constexpr Declaration kGreater{
    .id = "Greater", .since = 7, .signature = "A B:0 -> C:bool", .arguments = {kOrdered}};
constexpr Declaration kLessOrEqual{
    .id = "LessOrEqual", .since = 12, .signature = "A B:0 -> C:bool", .arguments = {kOrdered}};
constexpr Declaration kGreaterOrEqual{
    .id = "GreaterOrEqual", .since = 12, .signature = "A B:0 -> C:bool", .arguments = {kOrdered}};
constexpr Declaration kIsInf{.id = "IsInf",
                             .since = 10,
                             .signature = "X -> Y:bool",
                             .attributes = {"detect_negative:flag detect_positive:flag"},
                             .arguments = {kAnyFloat}};
constexpr Declaration kIsNaN{.id = "IsNaN", .since = 9, .signature = "X -> Y:bool", .arguments = {kAnyFloat}};

enum class Relation { kSame, kBelow, kAbove, kAtMost, kAtLeast };

template <Relation kRelation>
struct Holds {
  template <class T>
  bool operator()(T a, T b) const {
    if constexpr (kRelation == Relation::kSame) return a == b;
    if constexpr (kRelation == Relation::kBelow) return a < b;
    if constexpr (kRelation == Relation::kAbove) return a > b;
    if constexpr (kRelation == Relation::kAtMost) return a <= b;
    if constexpr (kRelation == Relation::kAtLeast) return a >= b;
  }
};

template <const Declaration& kKernel, Relation kRelation>
void compare(Context& context) {
  sweep_inputs(context, 2, kBool,
               dispatch<enabled(kKernel), PlaneFunction>(common_type(context), []<class T>() {
                 return combine_plane < Holds<kRelation>, kIsBulk<T> && std::is_arithmetic_v<T>, Loaded<T>,
                        Loaded < T >>
                     ;
               }));
}

void is_infinite(Context& context) {
  dispatch<enabled(kIsInf)>(context.inputs.value(0).type, [&]<class T>() {
    using Limits = std::numeric_limits<T>;
    const T high =
        context.attributes.flag("detect_positive", true) ? Limits::infinity() : Limits::quiet_NaN();
    const T low =
        context.attributes.flag("detect_negative", true) ? -Limits::infinity() : Limits::quiet_NaN();
    map_elements<T>(context, kBool, [=](T x) { return ((x == high) | (x == low)) != 0; });
  });
}

void is_not_a_number(Context& context) {
  dispatch<enabled(kIsNaN)>(context.inputs.value(0).type, [&]<class T>() {
    map_elements<T>(context, kBool, [](T x) { return std::isnan(x); });
  });
}

}  // namespace

OPKILN_KERNEL(Equal, compare<kEqual, Relation::kSame>);
OPKILN_KERNEL(Less, compare<kLess, Relation::kBelow>);
OPKILN_KERNEL(Greater, compare<kGreater, Relation::kAbove>);
OPKILN_KERNEL(LessOrEqual, compare<kLessOrEqual, Relation::kAtMost>);
OPKILN_KERNEL(GreaterOrEqual, compare<kGreaterOrEqual, Relation::kAtLeast>);
OPKILN_KERNEL(IsInf, is_infinite);
OPKILN_KERNEL(IsNaN, is_not_a_number);

}  // namespace opkiln
