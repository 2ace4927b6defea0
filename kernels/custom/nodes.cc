#include "custom/nodes.h"

#include <cstdio>

#include "api/border.h"
#include "base/failure.h"
#include "base/word_list.h"
#include "runtime/admission.h"

namespace opkiln {
namespace {

// ONNX's AttributeType.
enum AttributeKind { kOneFloat = 1, kOneInt, kOneString, kFloatList = 6, kIntList, kStringList };

// A graph or a type gives type 0.
opkiln_tensor describe(const model::Attribute& attribute, Weights& weights) {
  Arena& arena = weights.arena;
  if (attribute.tensor != nullptr) return let_out(weights.attribute(attribute), false, true, arena);
  const auto list = [&](int32_t type, auto items) -> opkiln_tensor {
    const bool is_single = items.size() == 1 && attribute.kind <= kOneString;
    return {nullptr,           type, is_single ? 0 : 1, &arena.make<int64_t>(std::ssize(items)), items.data(),
            items.size_bytes()};
  };
  if (attribute.graph != nullptr || attribute.type != nullptr) return {};
  if (!attribute.floats.empty() || attribute.kind == kFloatList) return list(OPKILN_FLOAT, attribute.floats);
  if (attribute.strings.empty() && attribute.kind != kStringList) return list(OPKILN_INT64, attribute.ints);
  const std::span<opkiln_string> texts = arena.array<opkiln_string>(attribute.strings.size());
  for (size_t i = 0; i < texts.size(); ++i)
    texts[i] = {attribute.strings[i].data(), attribute.strings[i].size()};
  return list(OPKILN_STRING, texts);
}

const opkiln_tensor* describe(std::span<const model::ValueId> ids, Weights& weights) {
  const std::span<opkiln_tensor> described = weights.arena.array<opkiln_tensor>(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const model::Value& value = weights.model().values[ids[i]];
    const bool is_tensor = value.type == nullptr || value.type->kind == model::Type::Kind::kTensor;
    described[i] = declare_value(ids[i] != model::kAbsent ? value.name.data() : nullptr,
                                 is_tensor ? value.type : nullptr, weights.arena);
    if (is_tensor && described[i].type == 0) described[i].type = static_cast<int32_t>(known_of(value).type);
  }
  return described.data();
}

opkiln_node describe(const model::Node& node, Weights& weights) {
  const std::span<opkiln_tensor> attributes = weights.arena.array<opkiln_tensor>(node.attributes.size());
  for (size_t i = 0; i < attributes.size(); ++i) {
    attributes[i] = describe(node.attributes[i], weights);
    attributes[i].name = node.attributes[i].name.data();
  }
  return {.name = node.name.data(),
          .domain = node.domain.data(),
          .op = node.op.data(),
          .opset = node.version,
          .attributes = attributes.data(),
          .attribute_count = attributes.size(),
          .inputs = describe(node.inputs, weights),
          .input_count = node.inputs.size(),
          .outputs = describe(node.outputs, weights),
          .output_count = node.outputs.size()};
}

void create_state(CustomNode& node, const opkiln_operator* found, Weights& weights) {
  if (found == nullptr) fail_unregistered();
  require(found->compute != nullptr, "its operator has no `compute`");
  if (node.described.op == nullptr) node.described = describe(*node.source, weights);
  node.state = found->data;
  opkiln_error error = {};
  if (found->create != nullptr && found->create(&node.described, &node.state, &error) == 0) fail_as(error);
  node.registered = *found;
}

}  // namespace

CustomNode& custom_node(Weights& weights, const model::Node& node) {
  Arena& arena = weights.arena;
  if (weights.custom_nodes == nullptr)
    weights.custom_nodes =
        new (arena.allocate(1, sizeof(CustomNodes))) CustomNodes{{}, model::NameTable(arena)};
  auto& [all, positions] = *weights.custom_nodes;
  const auto key = [](const model::Node* const& source) {
    return std::string_view(reinterpret_cast<const char*>(&source), sizeof(void*));
  };
  if (const uint32_t position = positions.find(0, key(&node))) return *all[position - 1];

  const std::span<char> op = arena.array<char>(node.domain.size() + node.op.size() + 2);
  std::snprintf(op.data(), op.size(), "%s:%s", node.domain.data(), node.op.data());
  CustomNode& added = *all.push(arena, &arena.make(CustomNode{&node, node}));
  added.renamed.op = {op.data(), op.size() - 1};
  positions.at(0, key(added.source)) = all.size();
  return added;
}

void register_operators(Weights& weights, FunctionRef<const opkiln_operator*(const model::Node&)> find,
                        DeclaredShapes shapes) {
  if (weights.custom_nodes == nullptr) return;
  for (CustomNode* node : weights.custom_nodes->all) {
    if (node->is_registered()) continue;
    node->keeps_declared_shapes = shapes == DeclaredShapes::kBinding;
    Failure failure;
    os::lock(weights.mutex);
    const bool is_done = attempt(failure, [&] { create_state(*node, find(*node->source), weights); });
    os::unlock(weights.mutex);
    if (!is_done) fail_at(node->renamed, failure.message);
  }
}

void destroy_states(CustomNodes* nodes) {
  if (nodes == nullptr) return;
  for (const CustomNode* node : nodes->all) {
    if (node->registered.destroy != nullptr) node->registered.destroy(node->state);
  }
}

bool is_domain(const char* name, std::string_view domain) {
  return equals(domain, *name != '\0' ? name : model::kOnnxDomain.data());
}

void fail_unregistered() {
  fail_with("this library has no kernel for this operator, and the app has registered none");
}

void fail_as(opkiln_error& error) {
  error.message[sizeof error.message - 1] = '\0';
  fail_with(error.message[0] != '\0' ? error.message : "its operator failed, and gave no cause");
}

}  // namespace opkiln
