#include "server/usage/patterns.h"

#include <algorithm>
#include <unordered_map>

#include "model/attributes.h"

namespace opkiln {
namespace {

using model::Node;
using model::ValueId;
using enum Pattern;

constexpr TypeSet kFloats = kFloat | kDouble | kFloat16 | kBfloat16;

// Why a value may have its channels last, as far as the pattern says.
enum class Layout : uint8_t { kQuantized, kHalf, kFloat };
using Layouts = EnumSet<Layout>;

constexpr std::pair<Layout, Pattern> kLayoutPatterns[] = {{Layout::kQuantized, kChannelsLast},
                                                          {Layout::kHalf, kHalfChannelsLast},
                                                          {Layout::kFloat, kFloatChannelsLast}};

// Those that a node of floats may be given on Arm.
Layouts float_layouts(const NodeKind& kind, const UsageRow& row, bool is_planar) {
  if (!kind.has_window) return {};
  const ValueType& type = argument_type(row, false, 0);
  const bool is_half = type.is_any() || type == kFloat16;
  return (is_half ? Layouts(Layout::kHalf) : Layouts()) |
         (kind.convolves && is_planar && (is_half || type == kFloat) ? Layouts(Layout::kFloat) : Layouts());
}

// Where a node's surroundings are not looked at.
Layouts layouts_in_doubt(const NodeKind& kind, const UsageRow& row, bool is_planar = true) {
  return float_layouts(kind, row, is_planar) |
         (kind.is_quantized_form || kind.quantizes ? Layouts(Layout::kQuantized) : Layouts());
}

// What is known, or cannot be ruled out, around one node. In its sets kUndefined is an unknown type.
struct Surroundings {
  Operands operands = Operands::kVariable;
  Steps upstream, downstream;
  TypeSet dequantized;       // What its first input is made from.
  TypeSet dequantized_rest;  // Likewise, its other inputs.
  TypeSet quantized_weight;  // Likewise, its second input, if that is constant.
  TypeSet quantized;         // What its outputs become.
  Layouts channels_last;
  bool has_plain_weight = false, is_transposed = false;
  bool is_planar = false, has_sibling = false, is_self_gated = false;
};

bool may_be_float(const ValueType& type) { return type.is_any() || kFloats.contains(type.element()); }

void match(const NodeKind& kind, const UsageRow& row, const Surroundings& around,
           FunctionRef<void(Match)> found) {
  const auto found_for = [&](TypeSet types, Pattern pattern) {
    for (const ElementType type : types) found({pattern, type});
  };
  const auto found_if = [&](bool holds, Pattern pattern) {
    if (!holds) return;
    found({pattern});
    if (may_be_quantized(pattern)) found_for((around.dequantized | around.quantized) - kInt32, pattern);
  };
  for (const Role::Centre& centre : kind.role(around.operands).centres) {
    found_if((centre.upstream & ~around.upstream).none() && (centre.downstream & ~around.downstream).none(),
             centre.pattern);
  }
  // A Transpose that a node's input gets goes before the DequantizeLinear that makes it.
  const TypeSet transposable = kind.has_window   ? around.dequantized
                               : kind.keeps_axes ? around.dequantized | around.dequantized_rest
                                                 : TypeSet();
  const auto found_transposed_if = [&](bool holds, Pattern pattern) {
    found_if(holds, pattern);
    if (holds) found_for(transposable, pattern);
  };
  found_transposed_if(around.is_transposed, kTransposed);
  const Layouts layouts = around.channels_last | float_layouts(kind, row, around.is_planar);
  for (const auto& [layout, pattern] : kLayoutPatterns)
    found_transposed_if(layouts.contains(layout), pattern);
  found_if(around.is_planar && kind.has_window, kPlanar);
  found_if(around.has_sibling && kind.takes_part, kSiblings);
  found_if(around.is_self_gated && kind.op == "Mul", kSelfGated);

  // A bias is quantised to int32, and tells nothing of the type that the node would work on.
  const TypeSet fed = (around.dequantized | (kind.multiplies ? TypeSet() : around.dequantized_rest)) - kInt32;
  if ((fed | around.quantized | around.quantized_weight).empty() || kind.quantizes || kind.dequantizes ||
      std::ranges::none_of(row.inputs, may_be_float)) {
    return;
  }
  if ((!fed.empty() && !around.quantized.empty()) || kind.is_composite)
    found_for(fed | around.quantized, kRequantized);
  found_for(around.dequantized - kInt32, kDequantized);
  if (kind.moves) found_for(around.quantized, kQuantized);
  if (kind.multiplies) found_for(around.quantized_weight, kQuantizedWeight);
  found_if(kind.multiplies && !fed.empty() && around.has_plain_weight, kPlainWeight);
}

class Search {
 public:
  Search(const model::Model& model, std::span<const PlacedNode> nodes, std::span<const UsageRow> rows)
      : model_(model), nodes_(nodes), rows_(rows), values_(model.values.size()) {
    // Once ONNX Runtime has changed the layout of an .ort file, it also moves the Transposes that were there.
    for (const PlacedNode& it : model.format == model::Format::kOrt ? nodes : nodes.first(0))
      layouts_on_loading_ |=
          layouts_in_doubt(*it.kind, rows[it.row], it.kind->convolves && is_planar(*it.node));
    for (ValueId id = 1; id < values_.size(); ++id) {
      const model::Tensor* initializer = model.values[id].initializer;
      values_[id].content = initializer != nullptr ? kSomeConstant : id + kSomeConstant;
      values_[id].may_be_constant = initializer != nullptr;
      values_[id].may_be_scalar =
          initializer != nullptr &&
          std::ranges::all_of(initializer->dims, [](int64_t size) { return size <= 1; });
    }
  }

  void run(FunctionRef<void(const PlacedNode&, Match)> found) {
    for (const PlacedNode& placed : nodes_) note_content(placed);
    for (size_t i = nodes_.size(); i-- > 0;) look_down(nodes_[i]);
    for (const PlacedNode& placed : nodes_) {
      const Surroundings around = surroundings_of(placed);
      match(*placed.kind, rows_[placed.row], around, [&](Match it) { found(placed, it); });
      hand_down(placed, around);
    }
  }

 private:
  // Values that an optimiser might find to be the same have the same content. Unknown equals any.
  static constexpr uint64_t kUnknown = 0, kSomeConstant = 1;

  struct Value {
    Steps upstream, downstream;
    uint64_t content = kUnknown;
    TypeSet dequantized, quantized;
    Layouts channels_last;
    bool may_be_constant = false, may_be_scalar = false;
    bool is_shape = false, is_transposed = false;
  };

  static uint64_t result_of(const NodeKind& kind, uint64_t inputs) {
    return ((inputs ^ reinterpret_cast<uintptr_t>(&kind)) * 0x9E3779B97F4A7C15 >> 1) + kSomeConstant + 1;
  }

  const Value& input(const Node& node, size_t index) const {
    return values_[index < node.inputs.size() ? node.inputs[index] : model::kAbsent];
  }

  // A node's inputs; for an If, the results of its branches.
  template <class Visit>
  void for_each_source(const PlacedNode& placed, Visit visit) {
    const auto visit_all = [&](std::span<const ValueId> ids) {
      for (const ValueId id : ids) {
        if (id != model::kAbsent) visit(values_[id]);
      }
    };
    if (placed.kind->op != "If") return visit_all(placed.node->inputs);
    for (const model::Attribute& branch : placed.node->attributes) {
      if (branch.graph != nullptr) visit_all(branch.graph->outputs);
    }
  }

  template <class Visit>
  void for_each_output(const PlacedNode& placed, Visit visit) {
    for (const ValueId id : placed.node->outputs) {
      if (id != model::kAbsent) visit(values_[id]);
    }
  }

  Operands operands_of(const Node& node) const {
    Operands operands = Operands::kVariable;
    for (const ValueId id : node.inputs) {
      if (values_[id].may_be_scalar) return Operands::kScalar;
      if (values_[id].may_be_constant) operands = Operands::kConstant;
    }
    return operands;
  }

  bool takes_constant_part(const PlacedNode& placed) const {
    const Node& node = *placed.node;
    return placed.kind->takes_part && !input(node, 0).is_shape &&
           (node.inputs.size() == 1 || input(node, 1).may_be_constant);
  }

  bool carries_quantization(const PlacedNode& placed, Operands operands) const {
    if (!placed.kind->casts) return placed.kind->moves || placed.kind->role(operands).may_vanish;
    const UsageRow& row = rows_[placed.row];
    return may_be_float(argument_type(row, false, 0)) && may_be_float(argument_type(row, true, 0));
  }

  void note_content(const PlacedNode& placed) {
    const NodeKind& kind = *placed.kind;
    const bool is_if = kind.op == "If";
    bool all_constant = true, any_constant = false;
    uint64_t content = 0;
    for_each_source(placed, [&](const Value& source) {
      all_constant &= source.may_be_constant;
      any_constant |= source.may_be_constant;
      if (!source.may_be_constant) content += source.content;
    });
    const bool is_constant = kind.reads_shape || (is_if ? any_constant : all_constant);
    if (!kind.role(operands_of(*placed.node)).may_vanish) content = result_of(kind, content);
    for_each_output(placed, [&](Value& output) {
      output.may_be_constant = output.may_be_scalar = is_constant;
      output.is_shape = kind.reads_shape;
      output.content = is_if ? kUnknown : content;
    });
    if (takes_constant_part(placed)) ++parts_taken_[input(*placed.node, 0).content];
    if (kind.op == "Sigmoid") sigmoid_ = &kind;
  }

  // Tells a node's sources what comes after them.
  void look_down(const PlacedNode& placed) {
    const Operands operands = operands_of(*placed.node);
    Steps steps;
    TypeSet quantized;
    for_each_output(placed, [&](const Value& output) {
      steps |= output.downstream;
      quantized |= output.quantized;
    });
    steps = placed.kind->role(operands).upwards.after(steps);
    if (placed.kind->quantizes) {
      quantized = argument_type(rows_[placed.row], true, 0).element();
    } else if (!placed.kind->clamps && !carries_quantization(placed, operands)) {
      quantized = {};
    }
    for_each_source(placed, [&](Value& source) {
      source.downstream |= steps;
      source.quantized |= quantized;
    });
  }

  bool is_planar(const Node& node) const {
    if (const model::Attribute* window = model::Attributes(node).find("kernel_shape"))
      return window->ints.size() == 2;
    const model::Tensor* filter =
        node.inputs.size() > 1 ? model_.values[node.inputs[1]].initializer : nullptr;
    return filter == nullptr || filter->dims.size() == 4;
  }

  bool gates(const Value& gate, const Value& gated) const {
    return gate.content == kUnknown || gated.content == kUnknown ||
           gate.content == result_of(*sigmoid_, gated.content) ||
           gate.content == result_of(*sigmoid_, kUnknown);
  }

  Surroundings surroundings_of(const PlacedNode& placed) {
    const Node& node = *placed.node;
    const Value &first = input(node, 0), &second = input(node, 1);
    Surroundings around{.operands = operands_of(node), .dequantized = first.dequantized};
    for_each_source(placed, [&](const Value& source) {
      around.upstream |= source.upstream;
      around.is_transposed |= source.is_transposed;
      around.channels_last |= source.channels_last;
      if (&source == &first) return;
      around.dequantized_rest |= source.dequantized;
      around.has_plain_weight |= source.may_be_constant && source.dequantized.empty();
    });
    for_each_output(placed, [&](const Value& output) {
      around.downstream |= output.downstream;
      around.quantized |= output.quantized;
    });
    if (second.may_be_constant) around.quantized_weight = second.dequantized;
    around.is_planar = placed.kind->has_window && is_planar(node);
    around.has_sibling =
        takes_constant_part(placed) && (parts_taken_[first.content] > 1 || parts_taken_.contains(kUnknown));
    around.is_self_gated =
        sigmoid_ != nullptr && node.inputs.size() == 2 && (gates(first, second) || gates(second, first));
    return around;
  }

  void hand_down(const PlacedNode& placed, const Surroundings& around) {
    const NodeKind& kind = *placed.kind;
    const Steps steps = kind.role(around.operands).downwards.after(around.upstream);
    TypeSet dequantized;
    if (kind.dequantizes) {
      dequantized = argument_type(rows_[placed.row], false, 0).element();
    } else if (carries_quantization(placed, around.operands)) {
      dequantized = around.dequantized | around.dequantized_rest;
    }
    const bool transposes = kind.op == "Transpose";
    const bool may_be_quantized =
        kind.has_quantized_form && !around.dequantized.empty() && !around.quantized.empty();
    Layouts layouts = float_layouts(kind, rows_[placed.row], around.is_planar);
    if (kind.is_quantized_form || may_be_quantized) layouts |= Layout::kQuantized;
    if (transposes) layouts |= layouts_on_loading_;
    if (kind.keeps_axes) layouts |= around.channels_last;
    for_each_output(placed, [&](Value& output) {
      output.upstream = steps;
      output.dequantized = dequantized;
      output.is_transposed = transposes || (kind.keeps_axes && around.is_transposed);
      output.channels_last = layouts;
    });
  }

  const model::Model& model_;
  std::span<const PlacedNode> nodes_;
  std::span<const UsageRow> rows_;
  std::vector<Value> values_;                         // By id.
  std::unordered_map<uint64_t, size_t> parts_taken_;  // By content.
  const NodeKind* sigmoid_ = nullptr;                 // If the model has one.
  Layouts layouts_on_loading_;
};

}  // namespace

void find_patterns(const model::Model& model, std::span<const PlacedNode> nodes,
                   std::span<const UsageRow> rows, FunctionRef<void(const PlacedNode&, Match)> found) {
  Search(model, nodes, rows).run(found);
}

std::vector<UsageRow> possible_patterns(std::span<const UsageRow> rows) {
  Surroundings around{
      .operands = Operands::kScalar, .has_plain_weight = true, .is_planar = true, .has_sibling = true};
  std::vector<const NodeKind*> kinds;
  Stepper downwards, upwards;
  for (const UsageRow& row : rows) {
    const NodeKind& kind = *kinds.emplace_back(&NodeKind::of(row.domain, row.op));
    const Role& role = kind.role(around.operands);
    downwards = {downwards.takes | role.downwards.takes, {}, role.downwards.first};
    upwards = {upwards.takes | role.upwards.takes, {}, role.upwards.first};
    if (kind.dequantizes) around.dequantized |= argument_type(row, false, 0).element();
    if (kind.quantizes) around.quantized |= argument_type(row, true, 0).element();
    around.is_transposed |= kind.op == "Transpose";
    around.channels_last |= layouts_in_doubt(kind, row);
    around.is_self_gated |= kind.op == "Sigmoid";
  }
  around.quantized_weight = around.dequantized;
  for (auto [stepper, steps] : {std::pair{&downwards, &around.upstream}, {&upwards, &around.downstream}}) {
    while (stepper->after(*steps) != *steps) *steps = stepper->after(*steps);
  }
  std::vector<UsageRow> patterns;
  for (size_t i = 0; i < rows.size(); ++i) {
    match(*kinds[i], rows[i], around, [&](Match it) { patterns.push_back(pattern_row(rows[i], it)); });
  }
  return patterns;
}

UsageRow pattern_row(UsageRow nodes, Match match) {
  nodes.origin = Origin::kPattern;
  nodes.pattern = match.pattern;
  nodes.features = {};
  nodes.nodes = 0;
  if (match.quantized) {
    nodes.inputs.resize(std::clamp<size_t>(nodes.inputs.size(), 1, 2));
    nodes.inputs[0] = *match.quantized;
    nodes.outputs.clear();
  }
  return nodes;
}

}  // namespace opkiln
