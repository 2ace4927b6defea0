#include "server/ort/optimizers.h"

#include <algorithm>

#include "server/ort/kernels.h"
#include "server/ort/names.h"
#include "server/ort/optimizer_rules.h"
#include "server/ort/tracked.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln::ort {
namespace {

// "ms:" and "nchwc:" are short for their domains.
std::string spelt_out(std::string_view text) {
  std::string result;
  for (const std::string_view word : pieces(text, ' ')) {
    if (word.starts_with("ms:")) {
      result += concat("com.microsoft", word.substr(2), " ");
    } else {
      result += concat(word.starts_with("nchwc:") ? "com.microsoft." : "", word, " ");
    }
  }
  return result;
}

// A set of types in which kUndefined stands for an open one.
TypeSet type_at(const UsageRow& row, Argument argument) {
  const TypeSet types = types_of(row, argument);
  return types == kAllTypes ? kUndefined : types;
}

class Optimizers {
 public:
  explicit Optimizers(Derivation& derivation)
      : derivation_(derivation), quantizes_(uses_any("QuantizeLinear com.microsoft:QuantizeLinear")) {}

  // Repeats `round` until it adds nothing, which it must, as there are only so many operators and types.
  void settle(FunctionRef<void()> round) {
    for (size_t before = SIZE_MAX; before != derivation_.size();) {
      before = derivation_.size();
      round();
    }
  }

  void apply(std::span<const Rule> rules) {
    for (const Rule& rule : rules) {
      const std::string condition = spelt_out(rule.when);
      const std::vector<std::string_view> groups = pieces(condition, '+');
      if (!std::ranges::all_of(groups, [this](std::string_view group) { return uses_any(group); })) continue;
      for (const ElementType type : types_at(groups[0], {}) & (rule.types | kUndefined))
        add(rule.gives, type);
    }
  }

  // The types of all quantised values. On x86-64, int8 becomes uint8.
  TypeSet quantized_types() const {
    const TypeSet types = (types_at("DequantizeLinear com.microsoft:DequantizeLinear", {}) - kInt32) |
                          types_at("QuantizeLinear com.microsoft:QuantizeLinear", {true, 0});
    return types.contains(kInt8) ? types | kUint8 : types;
  }

  // Pairs of QuantizeLinear and DequantizeLinear move, change their type, and vanish from around an operator
  // that can work on the quantised values itself.
  void apply_quantization() {
    const TypeSet quantized = quantized_types();
    for (const ElementType type : quantized) {
      if (derivation_.uses("QuantizeLinear") || derivation_.uses("DequantizeLinear")) {
        add("QuantizeLinear * > T ; DequantizeLinear T", type);
      }
      for (const std::string_view op : pieces(kQuantizationPasses, ' ')) {
        for (const UsageRow* row : derivation_.rows_of(op)) add_retyped(*row, type);
      }
      if (!(kBytes | kUndefined).contains(type)) continue;
      for (const Rule& rule : kQuantizedFusions) {
        if (quantizes_ && uses_any(rule.when)) add(rule.gives, type);
      }
      for (const Rule& rule : kDequantizingFusions) {
        if (uses_any(rule.when)) add(rule.gives, type);
      }
    }
  }

  // A Transpose is pushed through the operators around it, and so meets the types that those give and take.
  void apply_transposition() {
    if (!derivation_.uses("Transpose")) return;
    TypeSet types = types_at("Transpose", {});
    for (const std::string_view op : pieces(kTypeChangers, ' ')) {
      for (const UsageRow* row : derivation_.rows_of(op)) {
        TypeSet its_types = type_at(*row, {}) | type_at(*row, {true, 0});
        if (row->op == "Where" || row->op == "Pow") its_types |= type_at(*row, {false, 1});
        if (row->origin != Origin::kNode) its_types = its_types - kUndefined;
        if (!(its_types & types).empty()) types |= its_types;
      }
    }
    for (const ElementType type : types)
      add("Transpose T ; Squeeze T ; Unsqueeze T ; Reshape T ; Identity T", type);
    apply(kTranspositionRules);
  }

  // "domain:op:since_version". The file does not give the types, but all that saved optimisations do to a
  // tracked operator is to make it work on quantised values.
  void add_produced(std::string_view id, TypeSet quantized) {
    const size_t first = id.find(':'), last = id.rfind(':');
    const int version = first != last ? parse_int(id.substr(last + 1)).value_or(-1) : -1;
    if (version < 0) return;
    const UsageRow bare{.domain = first == 0 ? std::string(model::kOnnxDomain) : shown(id.substr(0, first)),
                        .op = shown(id.substr(first + 1, last - first - 1)),
                        .version = version};
    const Tracking* tracking = tracking_of(bare.domain, bare.op);
    if (tracking == nullptr || quantized.empty()) {
      derivation_.add(bare);
      return;
    }
    for (const ElementType type : quantized) {
      UsageRow row = bare;
      set_type(row, tracking->arguments[0], type_text(type));
      // The operator's own nodes give the types of its other arguments.
      if (tracking->arguments.size() > 1 && derivation_.uses(bare.op))
        set_type(row, tracking->arguments[1], kAbsentType);
      derivation_.add(row);
    }
  }

 private:
  bool uses_any(std::string_view operators) const {
    return std::ranges::any_of(pieces(operators, ' '),
                               [this](std::string_view op) { return derivation_.uses(op); });
  }

  TypeSet types_at(std::string_view operators, Argument argument) const {
    TypeSet types;
    for (const std::string_view op : pieces(operators, ' ')) {
      for (const UsageRow* row : derivation_.rows_of(op)) types |= type_at(*row, argument);
    }
    return types;
  }

  void add(std::string_view signatures, ElementType type) {
    derivation_.add(spelt_out(signatures),
                    [type](std::string_view word) { return word == "T" ? type_text(type) : word; });
  }

  void add_retyped(const UsageRow& source, ElementType type) {
    if (!kFloats.contains(tensor_element(argument_type(source, false, 0)))) return;
    UsageRow row{.domain = source.domain,
                 .op = source.op,
                 .version = source.version,
                 .inputs = {std::string(type_text(type))}};
    if (const Tracking* tracking = tracking_of(row.domain, row.op);
        tracking != nullptr && tracking->arguments.size() > 1) {
      row.inputs.emplace_back(argument_type(source, false, 1));
    }
    if (has_kernel(row)) derivation_.add(std::move(row));
  }

  Derivation& derivation_;
  bool quantizes_;  // The model itself does; what the optimisers quantise feeds no fusion's output.
};

}  // namespace

void add_optimizations(Derivation& derivation) {
  derivation.add_isolated_float16();
  Optimizers optimizers(derivation);
  for (const Origin origin : {Origin::kExtendedOptimizer, Origin::kLayoutOptimizer}) {
    derivation.set_origin(origin);
    optimizers.settle([&] {
      optimizers.apply(kFusions);
      optimizers.apply_quantization();
      optimizers.apply_transposition();
      if (origin == Origin::kLayoutOptimizer) {
        optimizers.apply(kBlockedLayoutRules);
        optimizers.apply(kChannelsLastRules);
      }
      derivation.add_isolated_float16();
    });
  }
}

void add_saved_optimizations(Derivation& derivation, std::span<const std::string_view> produced_op_ids) {
  Optimizers optimizers(derivation);
  derivation.set_origin(produced_op_ids.empty() ? Origin::kLayoutOptimizer : Origin::kSavedOptimization);
  std::vector<std::string_view> ids(produced_op_ids.begin(), produced_op_ids.end());
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  const TypeSet quantized = optimizers.quantized_types();
  for (const std::string_view id : ids) optimizers.add_produced(id, quantized);

  const size_t before = derivation.size();
  optimizers.apply(kChannelsLastRules);
  if (derivation.size() != before) optimizers.settle([&] { optimizers.apply_transposition(); });
}

}  // namespace opkiln::ort
