// Logic on bools and on the bits of integers. A bool is a byte that is 0 or 1, so both share their loops.
#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kNot{.id = "Not", .arguments = {input(0, kBool)}};
constexpr Declaration kAnd{
    .id = "And", .since = 7, .signature = "A B:0 -> C", .arguments = {input(0, kBool)}};
constexpr Declaration kOr{.id = "Or", .since = 7, .signature = "A B:0 -> C", .arguments = {input(0, kBool)}};
constexpr Declaration kXor{
    .id = "Xor", .since = 7, .signature = "A B:0 -> C", .arguments = {input(0, kBool)}};
constexpr Declaration kBitwiseNot{.id = "BitwiseNot", .since = 18, .arguments = {input(0, kIntegers)}};
constexpr Declaration kBitwiseAnd{
    .id = "BitwiseAnd", .since = 18, .signature = "A B:0 -> C", .arguments = {input(0, kIntegers)}};
constexpr Declaration kBitwiseOr{
    .id = "BitwiseOr", .since = 18, .signature = "A B:0 -> C", .arguments = {input(0, kIntegers)}};
constexpr Declaration kBitwiseXor{
    .id = "BitwiseXor", .since = 18, .signature = "A B:0 -> C", .arguments = {input(0, kIntegers)}};
constexpr Declaration kBitShift{.id = "BitShift",
                                .since = 11,
                                .signature = "X Y:0 -> Z",
                                .attributes = {"direction!:LEFT|RIGHT"},
                                .arguments = {input(0, kUnsigned).since(28, kSigned)}};

struct Both {
  template <class T>
  T operator()(T a, T b) const {
    return a & b;
  }
};

struct Either {
  template <class T>
  T operator()(T a, T b) const {
    return a | b;
  }
};

struct OnlyOne {
  template <class T>
  T operator()(T a, T b) const {
    return a ^ b;
  }
};

// A negative distance counts as a large one, which leaves only copies of the sign.
template <bool kLeft>
struct Shifted {
  template <class T>
  T operator()(T bits, T distance) const {
    const auto steps = static_cast<std::make_unsigned_t<T>>(distance);
    if (steps < 8 * sizeof(T)) return kLeft ? bits << steps : bits >> steps;
    return kLeft || std::is_unsigned_v<T> ? 0 : bits >> (8 * sizeof(T) - 1);
  }
};

template <const Declaration& kKernel, class Function>
void combine_bits(Context& context) {
  const ElementType type = common_type(context);
  sweep_inputs(context, 2, type, dispatch<enabled(kKernel), PlaneFunction>(type, []<class T>() {
                 using Bits = std::make_unsigned_t<Loaded<T>>;
                 return combine_plane<Function, true, Bits, Bits>;
               }));
}

void negate(Context& context) {
  map_elements<uint8_t>(context, kBool, [](uint8_t x) -> uint8_t { return x ^ 1; });
}

void invert_bits(Context& context) {
  map_input<enabled(kBitwiseNot)>(context, [](auto x) { return ~x; });
}

void shift_bits(Context& context) {
  if (context.attributes.choice("direction") == 0) return combine_bits<kBitShift, Shifted<true>>(context);
  const ElementType type = common_type(context);
  sweep_inputs(context, 2, type, dispatch<enabled(kBitShift), PlaneFunction>(type, []<class T>() {
                 return combine_plane<Shifted<false>, true, T, T>;
               }));
}

}  // namespace

OPKILN_KERNEL(Not, negate);
OPKILN_KERNEL(And, combine_bits<kAnd, Both>);
OPKILN_KERNEL(Or, combine_bits<kOr, Either>);
OPKILN_KERNEL(Xor, combine_bits<kXor, OnlyOne>);
OPKILN_KERNEL(BitwiseNot, invert_bits);
OPKILN_KERNEL(BitwiseAnd, combine_bits<kBitwiseAnd, Both>);
OPKILN_KERNEL(BitwiseOr, combine_bits<kBitwiseOr, Either>);
OPKILN_KERNEL(BitwiseXor, combine_bits<kBitwiseXor, OnlyOne>);
OPKILN_KERNEL(BitShift, shift_bits);

}  // namespace opkiln
