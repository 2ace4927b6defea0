// Cast and CastLike. Floats become integers by truncation; what is out of range wraps or saturates as in C++
// on the target, which ONNX leaves undefined.
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/number_text.h"
#include "ops/kernel.h"
#include "types/convert.h"
#include "types/halves.h"
#include "types/minifloat.h"

namespace opkiln {
namespace {

constexpr TypeSet kCastable = kNumbers | kBool;

constexpr TypeArgument castable(TypeArgument argument) {
  return argument.since(9, kString).since(19, kFloat8s).since(21, kStorable).always(kIndexes);
}

void refuse_other_rounding(Verdict& verdict) {
  require(verdict.output_type(0) != kFloat8E8M0 || verdict.attributes.choice("round_mode") == 0,
          "a round_mode other than up");
}

void check_target(Verdict& verdict) {
  require(verdict.output_type(0) != kUndefined, "no type to cast to");
  refuse_other_rounding(verdict);
}

// The narrow targets need code that rounds, which a library has only if one of them is selected.
constexpr TypeArgument target(TypeArgument argument) { return castable(argument).shared(Sharing::kNone); }

constexpr Declaration kCast{.id = "Cast",
                            .since = 6,
                            .signature = "input -> output:to",
                            .attributes = {"round_mode:up|down|nearest saturate:flag to!:int"},
                            .arguments = {castable(input(0, kCastable)), target(output(0, kCastable))},
                            .combined = true,
                            .classify = check_target};
constexpr Declaration kCastLike{.id = "CastLike",
                                .since = 15,
                                .signature = "input target_type -> output:1",
                                .attributes = {"round_mode:up|down|nearest saturate:flag"},
                                .arguments = {castable(input(0, kCastable)), target(input(1, kCastable))},
                                .combined = true,
                                .classify = refuse_other_rounding};

template <class From, class To>
const Tensor& convert(Context& context, ElementType type) {
  if constexpr (std::is_same_v<To, std::string_view>) {
    return print_numbers(context);
  } else if constexpr (std::is_same_v<From, std::string_view>) {
    return parse_numbers<To>(context, type);
  } else {
    return map_elements<Loaded<From>>(context, type, [](Loaded<From> x) { return converted<To>(x); });
  }
}

template <class Half>
void round_to_halves(Context& context, ElementType type) {
  map_elements<float>(
      context, type, [](float x) { return Half::decode(Half::encode(x)); }, 3);
}

// The two below finish a conversion to a type that is stored wider than it is.
void round_minifloats(Context& context, const Tensor& result) {
  const ElementType type = result.type;
  const bool saturate = type != kFloat16 && type != kBfloat16 && context.attributes.flag("saturate", true);
  require(type != kFloat8E8M0 || context.attributes.choice("round_mode") == 0, "round_mode must be up");
  context.steps.run_parallel(result.count(), 16,
                             [=, y = result.as<float>()](Step step, int64_t first, int64_t last) {
                               for (float& x : std::span(step.open(y) + first, last - first))
                                 x = round_to_minifloat(type, x, saturate);
                             });
}

void wrap_small_integers(Context& context, const Tensor& result) {
  const int mask = (1 << serialized_bits(result.type)) - 1;
  const int sign = stored_as(result.type) == kInt8 ? mask / 2 + 1 : 0;
  context.steps.run([=, y = result.as<int8_t>(), count = result.count()](Step step) {
    for (int8_t& x : std::span(step.open(y), count)) x = static_cast<int8_t>(((x & mask) ^ sign) - sign);
  });
}

// The types that are stored as From may be cast to different types; this is all of those.
template <const Declaration& kKernel, ElementType kStoredFrom>
constexpr TypeSet targets_from() {
  TypeSet targets;
  for (ElementType from : enabled(kKernel)) {
    if (stored_as(from) == kStoredFrom) targets |= enabled_with(kKernel, from);
  }
  return targets - kStoredFrom;
}

template <const Declaration& kKernel>
void cast_to(Context& context, ElementType to) {
  Tensor x = context.inputs.tensor(0);
  if (x.type == to || stored_as(x.type) == to) {
    x.type = to;
    return context.outputs.forward(0, x);
  }
  if constexpr (enabled(kKernel, 1).contains(kFloat16)) {
    if (stored_as(x.type) == kFloat && to == kFloat16) return round_to_halves<Float16>(context, to);
  }
  if constexpr (enabled(kKernel, 1).contains(kBfloat16)) {
    if (stored_as(x.type) == kFloat && to == kBfloat16) return round_to_halves<Bfloat16>(context, to);
  }
  const Tensor* y = nullptr;
  dispatch_exact<stored_as(enabled(kKernel))>(stored_as(x.type), [&]<ElementType kFrom>() {
    dispatch<targets_from<kKernel, kFrom>()>(
        to, [&]<class To>() { y = &convert<Stored<kFrom>, To>(context, to); });
  });
  if constexpr (!(enabled(kKernel, 1) & kMinifloats).empty()) {
    if (kMinifloats.contains(to)) round_minifloats(context, *y);
  }
  if constexpr (!(enabled(kKernel, 1) & kSubByteIntegers).empty()) {
    if (kSubByteIntegers.contains(to)) wrap_small_integers(context, *y);
  }
}

ElementType target_of(const Context& context) {
  return element_type(context.attributes.required<int64_t>("to"));
}

void cast(Context& context) { cast_to<kCast>(context, target_of(context)); }

Effect cast_effect(Context& context, int /*fed_input*/) {
  return {.kind = target_of(context) == kFloat ? Effect::Kind::kToFloat : Effect::Kind::kOther};
}
void cast_like(Context& context) { cast_to<kCastLike>(context, context.inputs.value(1).type); }

}  // namespace

OPKILN_FUSABLE_KERNEL(Cast, cast_effect, cast);
OPKILN_KERNEL(CastLike, cast_like);

}  // namespace opkiln
