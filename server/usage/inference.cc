#include "server/usage/inference.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/reader.h"
#include "server/base/error.h"
#include "server/usage/output_rules.h"
#include "server/usage/usage.h"

namespace opkiln {
namespace {

using model::Node;
using model::ValueId;
using Types = std::vector<ValueType>;

constexpr size_t kMostArgumentsInAll = 50'000'000;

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

const ValueType& at(const Types& types, size_t index) {
  return index < types.size() && types[index] != kAbsentType ? types[index] : kAnyType;
}

ValueType subgraph_input(Flow flow, const Types& inputs, size_t index) {
  switch (flow) {
    case Flow::kLoop: return index == 0 ? kInt64 : index == 1 ? kBool : at(inputs, index);
    case Flow::kScan: return at(inputs, index);
    case Flow::kScan8: return at(inputs, index + 1);
    case Flow::kSequenceMap: return at(inputs, index).unwrapped(ValueType::Kind::kSequence);
    default: return kAnyType;
  }
}

// Takes `other` if it says more than `type`.
void refine(ValueType& type, const ValueType& other) {
  if (!type.is_known() && !other.is_absent() && (other.is_known() || type.is_any())) type = other;
}

void require_within(bool holds, const char* limit) {
  if (!holds) throw Error(Error::Kind::kOverLimit, std::string(model::kOverLimit) + limit);
}

class Inference {
 public:
  Inference(const model::Model& model, FunctionRef<void(const TypedNode&)> visit)
      : model_(model), visit_(visit), types_(model.values.size()) {
    for (ValueId id = 0; id < types_.size(); ++id) take_declared(id);
  }

  // A body ends before any that calls it, so in the reverse order all its calls are counted before its turn.
  Types run() && {
    walk(model_.graph);
    for (size_t i = ended_.size(); i-- > 0;) {
      times_ = ended_[i]->second.times;
      walk_body(ended_[i]->first);
    }
    return std::move(types_);
  }

 private:
  using Call = std::pair<const model::Graph*, Types>;  // A shared body and its inputs.
  struct Outcome {
    Types outputs;
    int64_t times = 0;
  };

  void take_declared(ValueId id) {
    if (id == model::kAbsent) return;
    const model::Value& value = model_.values[id];
    types_[id] = value.initializer != nullptr ? value.initializer->type : kUndefined;
    if (value.type != nullptr) refine(types_[id], ValueType::declared(value.type));
  }

  void walk(const model::Graph& graph) {
    require_within(depth_++ <= model::kMaxNesting, ": subgraphs and function calls nest more than 64 deep");
    Types inputs, outputs;
    for (const Node& node : graph.nodes) {
      const size_t arguments = node.inputs.size() + node.outputs.size();
      require_within(arguments <= kMostArguments, " of 200,000 inputs and outputs of a node");
      require_within((arguments_ += arguments) <= kMostArgumentsInAll, " of 50,000,000 inputs and outputs");
      inputs.clear();
      for (const ValueId id : node.inputs) inputs.push_back(types_[id]);
      if (node.op == model::kSharedCall) {
        call(node, inputs);
        continue;
      }
      (times_ != 0 ? counted_ : tried_) += std::max<int64_t>(times_, 1);
      require_within(std::max(counted_, tried_) <= model::kMaxNodes, " of 2,000,000 nodes after inlining");
      const Operator& op = operator_of(node);
      outputs.assign(node.outputs.size(), kAnyType);
      walk_subgraphs(node, op.flow, inputs, outputs);
      if (op.schema != nullptr) apply_schema(node, op, inputs, outputs);
      for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = settle(node.outputs[i], outputs[i]);
      if (times_ != 0) visit_({node, op.schema, inputs, outputs, times_, types_});
    }
    --depth_;
  }

  void call(const Node& node, const Types& inputs) {
    const auto [entry, is_new] = calls_.try_emplace({node.attributes[0].graph, inputs});
    Outcome& outcome = entry->second;
    if (is_new) {
      require_within(calls_.size() <= kMostRows, " of 20,000 combinations of function and types");
      require_within((call_arguments_ += inputs.size() + node.outputs.size()) <= kMostArguments,
                     " of 200,000 inputs and outputs of its distinct calls");
      const int64_t times = std::exchange(times_, 0);
      walk_body(entry->first);
      times_ = times;
      for (const ValueId id : entry->first.first->outputs) outcome.outputs.push_back(types_[id]);
      ended_.push_back(&*entry);
    }
    outcome.times = std::min<int64_t>(outcome.times + times_, model::kMaxNodes + 1);
    for (size_t i = 0; i < node.outputs.size(); ++i) settle(node.outputs[i], outcome.outputs[i]);
  }

  void walk_body(const Call& call) {
    const auto& [body, inputs] = call;
    forget(*body);
    for (size_t i = 0; i < inputs.size(); ++i) types_[body->inputs[i]] = inputs[i];
    walk(*body);
  }

  void forget(const model::Graph& graph) {
    for (const ValueId id : graph.inputs) take_declared(id);
    for (const Node& node : graph.nodes) {
      for (const ValueId id : node.outputs) take_declared(id);
      if (node.op == model::kSharedCall) continue;
      for (const model::Attribute& attribute : node.attributes) {
        for (const model::Graph& inner : std::span(attribute.graph, attribute.graph_count)) forget(inner);
      }
    }
  }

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
          settle(graph.inputs[i], subgraph_input(flow, inputs, i));
        walk(graph);
        const size_t skipped = flow == Flow::kLoop ? 1 : 0;  // The condition.
        for (size_t i = 0; flow != Flow::kNone && i < outputs.size() && i + skipped < graph.outputs.size();
             ++i) {
          const ValueType& type = types_[graph.outputs[i + skipped]];
          refine(outputs[i], flow != Flow::kSequenceMap ? type : ValueType::sequence_of(type.element()));
        }
      }
    }
  }

  // An argument of unknown type also takes that of any other with the same variable.
  void apply_schema(const Node& node, const Operator& op, Types& inputs, Types& outputs) {
    Bindings bindings(*op.schema);
    bindings.bind_all(false, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (op.rule != nullptr) refine(outputs[i], op.rule({node, op.schema->since_version, inputs, i}));
      bindings.bind(true, i, outputs[i].is_known() ? outputs[i] : types_[node.outputs[i]]);
    }
    for (size_t i = 0; i < outputs.size(); ++i) refine(outputs[i], bindings.type_of(true, i));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == kAbsentType || inputs[i].is_known()) continue;
      refine(inputs[i], bindings.type_of(false, i));
      types_[node.inputs[i]] = inputs[i];
    }
  }

  // What an .ort file declares is what ONNX Runtime found. In an .onnx file it may be left over from before
  // an edit, so there inference prevails.
  const ValueType& settle(ValueId id, const ValueType& inferred) {
    if (id == model::kAbsent) return kAbsentType;
    if (model_.format == model::Format::kOnnx && inferred.is_known()) types_[id] = inferred;
    refine(types_[id], inferred);
    return types_[id];
  }

  const model::Model& model_;
  FunctionRef<void(const TypedNode&)> visit_;
  Types types_;  // By value id.
  std::map<Call, Outcome> calls_;
  std::vector<const std::pair<const Call, Outcome>*> ended_;
  int64_t times_ = 1;  // How often the graph being walked runs; 0 while only its results are sought.
  size_t counted_ = 0, tried_ = 0, arguments_ = 0, call_arguments_ = 0;
  int depth_ = 0;
  std::unordered_map<std::string, Operator> operators_;
  std::string key_;
};

}  // namespace

Types infer_types(const model::Model& model, FunctionRef<void(const TypedNode&)> visit) {
  return Inference(model, visit).run();
}

}  // namespace opkiln
