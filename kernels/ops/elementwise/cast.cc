// Cast and CastLike. Floats become integers by truncation; what is out of range wraps or saturates as in C++
// on the target, which ONNX leaves undefined.
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/number_text.h"
#include "ops/kernel.h"
#include "types/convert.h"
#include "types/minifloat.h"
#include "types/raw.h"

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

// Finishes a conversion to a type that is stored wider than it is.
struct Narrowing {
  void operator()(void* stored, int64_t count) const {
    if (kMinifloats.contains(type) && serialized_bits(type) < 16) {
      for (float& x : std::span(static_cast<float*>(stored), count))
        x = round_to_minifloat(type, x, saturate);
      return;
    }
    constexpr int64_t kPart = 1024;
    uint16_t raw[kPart];
    for (int64_t done = 0; done < count; done += kPart) {
      char* part = static_cast<char*>(stored) + done * stored_size(type);
      narrow(type, part, lanes::kLesser(kPart, count - done), raw);
      widen(type, raw, lanes::kLesser(kPart, count - done), part);
    }
  }

  static void map(const void* self, const void* from, void* to, int64_t count) {
    const auto& narrowing = *static_cast<const Narrowing*>(self);
    narrowing.convert(self, from, to, count);
    narrowing(to, count);
  }

  ElementType type;
  bool saturate;
  ElementMap convert;
};

template <class From, class To>
struct Conversion {
  To operator()(From x) const { return converted<To>(x); }
};

template <class From, class To, bool kMayBeNarrow>
void convert(Context& context, ElementType type) {
  const bool is_narrow = kMayBeNarrow && kNarrow.contains(type);
  Narrowing narrowing = {type, context.attributes.flag("saturate", true)};
  require(!is_narrow || type != kFloat8E8M0 || context.attributes.choice("round_mode") == 0,
          "round_mode must be up");
  if constexpr (std::is_same_v<To, std::string_view>) {
    print_numbers(context);
  } else if constexpr (std::is_same_v<From, std::string_view>) {
    const Tensor& y = parse_numbers<To>(context, type);
    if (is_narrow)
      context.steps.run(
          [=, data = y.data, count = y.count()](Step step) { narrowing(step.open(data), count); });
  } else {
    narrowing.convert = map_with<Loaded<From>, Conversion<Loaded<From>, To>>;
    map_by(context, type, is_narrow ? Narrowing::map : narrowing.convert, &context.memory.keep(narrowing), 1);
  }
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
  const bool is_rounded_later =
      kSingles.contains(to) && stored_as(x.type) == kFloat && context.outputs.only_leaves(0);
  if (x.type == to || stored_as(x.type) == to || is_rounded_later) {
    x.type = to;
    return context.outputs.forward(0, x);
  }
  dispatch_exact<stored_as(enabled(kKernel))>(stored_as(x.type), [&]<ElementType kFrom>() {
    dispatch<targets_from<kKernel, kFrom>()>(to, [&]<class To>() {
      convert<Stored<kFrom>, To, !(enabled(kKernel, 1) & kNarrow).empty()>(context, to);
    });
  });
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
