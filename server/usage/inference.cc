#include "server/usage/inference.h"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "server/usage/output_rules.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln {
namespace {

using model::Node;
using model::ValueId;
using Types = std::vector<std::string_view>;

// How an operator hands its inputs to its subgraphs, and their outputs on.
enum class Flow : uint8_t { kNone, kIf, kLoop, kScan, kScan8, kSequenceMap };

struct Operator {
  const Schema* schema = nullptr;
  OutputRule rule = nullptr;
  Flow flow = Flow::kNone;
};

Flow flow_of(const Schema& schema) {
  if (schema.domain != model::kOnnxDomain) return Flow::kNone;
  if (schema.op == "If") return Flow::kIf;
  if (schema.op == "Loop") return Flow::kLoop;
  if (schema.op == "Scan") return schema.since_version == 8 ? Flow::kScan8 : Flow::kScan;
  return schema.op == "SequenceMap" ? Flow::kSequenceMap : Flow::kNone;
}

std::string_view at(const Types& types, size_t index) {
  return index < types.size() && types[index] != kAbsentType ? types[index] : kAnyType;
}

std::string_view subgraph_input(Flow flow, const Types& inputs, size_t index) {
  switch (flow) {
    case Flow::kLoop: return index == 0 ? "int64" : index == 1 ? "bool" : at(inputs, index);
    case Flow::kScan: return at(inputs, index);
    case Flow::kScan8: return at(inputs, index + 1);
    case Flow::kSequenceMap: return unwrapped(at(inputs, index), "seq");
    default: return kAnyType;
  }
}

// Takes `other` if it says more than `type`.
void refine(std::string_view& type, std::string_view other) {
  if (!is_known(type) && other != kAbsentType && (is_known(other) || type == kAnyType)) type = other;
}

class Inference {
 public:
  Inference(const model::Model& model, FunctionRef<void(const TypedNode&)> visit)
      : model_(model), visit_(visit) {
    types_.reserve(model.values.size());
    for (const model::Value& value : model.values) {
      std::string_view type = value.initializer != nullptr ? type_text(value.initializer->type) : kAnyType;
      if (value.type != nullptr) refine(type, keep(type_text(value.type)));
      types_.push_back(type);
    }
    types_[model::kAbsent] = kAbsentType;
  }

  void walk(const model::Graph& graph) {
    Types inputs, outputs;
    for (const Node& node : graph.nodes) {
      const Operator& op = operator_of(node);
      inputs.clear();
      for (const ValueId id : node.inputs) inputs.push_back(types_[id]);
      outputs.assign(node.outputs.size(), kAnyType);
      walk_subgraphs(node, op.flow, inputs, outputs);
      if (op.schema != nullptr) apply_schema(node, op, inputs, outputs);
      for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = settle(node.outputs[i], outputs[i]);
      visit_({node, op.schema, inputs, outputs});
    }
  }

 private:
  std::string_view keep(std::string text) { return *texts_.insert(std::move(text)).first; }

  const Operator& operator_of(const Node& node) {
    (((key_ = node.op) += '\0') += node.domain)
        .append(reinterpret_cast<const char*>(&node.version), sizeof(int));
    const auto [entry, is_new] = operators_.try_emplace(key_);
    if (const Schema* schema = is_new ? find_schema(node.domain, node.op, node.version) : nullptr) {
      entry->second = {schema, output_rule(node.domain, node.op), flow_of(*schema)};
    }
    return entry->second;
  }

  void walk_subgraphs(const Node& node, Flow flow, const Types& inputs, Types& outputs) {
    for (const model::Attribute& attribute : node.attributes) {
      for (const model::Graph& graph : std::span(attribute.graph, attribute.graph_count)) {
        for (size_t i = 0; i < graph.inputs.size(); ++i)
          refine(types_[graph.inputs[i]], subgraph_input(flow, inputs, i));
        walk(graph);
        const size_t skipped = flow == Flow::kLoop ? 1 : 0;  // The condition.
        for (size_t i = 0; flow != Flow::kNone && i < outputs.size() && i + skipped < graph.outputs.size();
             ++i) {
          const std::string_view type = types_[graph.outputs[i + skipped]];
          refine(outputs[i], flow != Flow::kSequenceMap
                                 ? type
                                 : keep(concat("seq(", type_text(tensor_element(type)), ")")));
        }
      }
    }
  }

  // An argument of unknown type also takes that of any other with the same variable.
  void apply_schema(const Node& node, const Operator& op, Types& inputs, Types& outputs) {
    Bindings bindings(*op.schema);
    bindings.bind_all(false, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (op.rule != nullptr) refine(outputs[i], keep(op.rule({node, op.schema->since_version, inputs, i})));
      bindings.bind(true, i, is_known(outputs[i]) ? outputs[i] : types_[node.outputs[i]]);
    }
    for (size_t i = 0; i < outputs.size(); ++i) refine(outputs[i], bindings.type_of(true, i));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == kAbsentType || is_known(inputs[i])) continue;
      refine(inputs[i], bindings.type_of(false, i));
      types_[node.inputs[i]] = inputs[i];
    }
  }

  // What an .ort file declares is what ONNX Runtime found. In an .onnx file it may be left over from before
  // an edit, so there inference prevails.
  std::string_view settle(ValueId id, std::string_view inferred) {
    if (id == model::kAbsent) return kAbsentType;
    if (model_.format == model::Format::kOnnx && is_known(inferred)) types_[id] = inferred;
    refine(types_[id], inferred);
    return types_[id];
  }

  const model::Model& model_;
  FunctionRef<void(const TypedNode&)> visit_;
  Types types_;  // By value id.
  std::unordered_set<std::string> texts_;
  std::unordered_map<std::string, Operator> operators_;
  std::string key_;
};

}  // namespace

void infer_types(const model::Model& model, FunctionRef<void(const TypedNode&)> visit) {
  Inference(model, visit).walk(model.graph);
}

}  // namespace opkiln
