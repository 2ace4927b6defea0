#include "model/channel_blocks.h"

#include <algorithm>

#include "base/failure.h"
#include "model/attributes.h"

namespace opkiln::model {
namespace {

void for_each_blocked_node(const Graph& graph, FunctionRef<void(const Node&)> visit) {
  for (const Node& node : graph.nodes) {
    if (node.domain == kNchwcDomain && !node.inputs.empty() && !node.outputs.empty()) visit(node);
    for (const Attribute& attribute : node.attributes) {
      for (const Graph& inner : std::span(attribute.graph, attribute.graph_count))
        for_each_blocked_node(inner, visit);
    }
  }
}

int64_t number_in(const Node& node, const char* name, int64_t otherwise) {
  const Attribute* attribute = Attributes(node).find(name);
  return attribute != nullptr && attribute->ints.size() == 1 ? attribute->ints[0] : otherwise;
}

// Channels are padded to the next whole block. So a count that 16 does not divide shows blocks of 8, and
// padding of 8 or more shows blocks of 16.
class Evidence {
 public:
  Evidence(const Model& model, Arena& arena)
      : model_(model), channels_(arena.array<Channels>(model.values.size())) {}

  void look_at(const Node& node) {
    const Channels input = channels_[node.inputs[0]];
    Channels& output = channels_[node.outputs[0]];
    if (node.op == "ReorderInput") {
      output = {.is_blocked = true, .real = declared_channels(node)};
    } else if (node.op == "ReorderOutput") {
      compare(input.padded, number_in(node, "channels", 0));
    } else if (node.op != "Conv") {
      output = input;
    } else if (const Tensor* weights =
                   node.inputs.size() > 1 ? model_.values[node.inputs[1]].initializer : nullptr;
               weights != nullptr && weights->dims.size() == 4) {
      const int64_t filters = weights->dims[0], channels = weights->dims[1];
      output = {.is_blocked = true, .padded = filters};
      compare(filters, 0);
      if (number_in(node, "group", 1) != 1) return compare(channels > 1 ? channels : 0, 0);
      // Fewer channels than a block are read as they are.
      if (input.is_blocked || channels > 16) return compare(channels, input.real);
      if (channels > 8 && channels < 16) block = 16;
    }
  }

  int64_t block = 0;

 private:
  // Of a value; 0 where unknown.
  struct Channels {
    bool is_blocked;
    int64_t real, padded;
  };

  int64_t declared_channels(const Node& reorder) const {
    const Type* type = model_.values[reorder.inputs[0]].type;
    if (type == nullptr || type->shape.size() != 4) return 0;
    return type->shape[number_in(reorder, "channels_last", 0) != 0 ? 3 : 1].size;
  }

  void compare(int64_t padded, int64_t real) {
    if (padded % 16 != 0) {
      block = 8;
    } else if (real > 0 && padded > real && padded - real >= 8) {
      block = 16;
    }
  }

  const Model& model_;
  std::span<Channels> channels_;
};

}  // namespace

void mark_channel_blocks(const Model& model, Arena& arena) {
  bool has_any = false;
  for_each_blocked_node(model.graph, [&](const Node&) { has_any = true; });
  if (!has_any) return;
  const Arena::Mark start = arena.mark();
  Evidence evidence(model, arena);
  for_each_blocked_node(model.graph, [&](const Node& node) { evidence.look_at(node); });
  arena.rewind(start);
  const int64_t shown = evidence.block, stated = model.nchwc_block_size;
  if (shown != 0 && stated != 0 && shown != stated)
    fail("nchwc_block_size is %d, but the channels are in blocks of %d", model.nchwc_block_size,
         static_cast<int>(shown));
  if (shown == 0 && stated == 0) return;

  const std::span<const int64_t> size = {&arena.make(shown != 0 ? shown : stated), 1};
  const Attribute marks[] = {{.name = kBlockAttribute, .ints = size},
                             {.name = kStatedBlockAttribute, .ints = size}};
  const size_t added = shown != 0 ? 1 : 2;
  for_each_blocked_node(model.graph, [&](const Node& node) {
    const std::span<Attribute> all = arena.array<Attribute>(added + node.attributes.size());
    std::ranges::copy(node.attributes, std::copy_n(marks, added, all.begin()));
    const_cast<Node&>(node).attributes = all;  // The reader has only just made it.
  });
}

}  // namespace opkiln::model
