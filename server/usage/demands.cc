#include "server/usage/demands.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "declarations/declarations.h"
#include "model/terms.h"
#include "server/usage/text.h"
#include "support/outline.h"
#include "types/stored.h"

namespace opkiln {
namespace {

using Kind = Demand::Kind;

constexpr size_t kMostDemands = 200;

// A novelty is a classifier's phrase, an input's name, or an attribute's term such as "causal:0".
std::string describe_novelty(std::string_view novelty) {
  if (novelty.find(' ') != std::string_view::npos) return std::string(novelty);
  const model::Term term = model::Term::take(novelty);
  if (term.values.empty()) return std::string(term.name);
  const bool is_one_number = parse_int(term.values).has_value();
  return concat("the attribute ", term.name, is_one_number ? "=" : "", is_one_number ? term.values : "");
}

ExtraSet extras_of(const Declaration& kernel, const Verdict& verdict) {
  ExtraSet extras = kernel.extras != nullptr ? kernel.extras(verdict) : ExtraSet();
  if (has_auto_pad(verdict.attributes)) extras |= Extra::kAutoPad;
  if (verdict.attributes.has("body")) extras |= Extra::kLoops;
  return extras;
}

}  // namespace

Demands::Demands(const model::Model& model, Usage& usage)
    : model_(model), usage_(usage), ranks_(model), is_model_input_(model.values.size()) {
  usage.extras |= model.extras;
  judge_border(model.graph.inputs, "input");
  judge_border(model.graph.outputs, "output");
  for (const model::ValueId id : model.graph.inputs) {
    is_model_input_[id] = model.values[id].initializer == nullptr;
    const model::Type* type = model.values[id].type;
    if (type == nullptr || type->kind == model::Type::Kind::kTensor) doubt_rank(id);
  }
  for (const model::Value& value : model.values) {
    usage.extras |= extras_for(known_of(value).type);
    if (value.initializer != nullptr) judge_weight(*value.initializer);
  }
}

void Demands::judge_border(std::span<const model::ValueId> ids, const char* role) {
  for (const model::ValueId id : ids) {
    const model::Value& value = model_.values[id];
    int revision = 0;
    const bool is_served = attempt(failure_, [&] { revision = judge_border_type(value.type); });
    if (is_served && revision == 0) continue;
    const ValueType type = ValueType::declared(value.type);
    usage_.extras |= extras_for(type.elements()) | Extra::kContainers;
    const std::string what = is_served ? "type " + type.text() : failure_.message;
    add({.kind = is_served ? Kind::kRevision : Kind::kRefusal,
         .what = concat("the ", role, " '", shown(value.name), "', with ", shown(what)),
         .revision = revision});
  }
}

void Demands::judge_weight(const model::Tensor& weight) {
  const auto refuse = [&](std::string_view what) {
    add({.kind = Kind::kRefusal,
         .what = concat("the weight '", shown(weight.name), "', with ", shown(what))});
  };
  if (!attempt(failure_, [&] { judge_value(known_of({.initializer = &weight})); })) refuse(failure_.message);
  usage_.extras |= extras_for(weight.type);
  if (weight.encoding == model::Tensor::Encoding::kSparse) usage_.extras |= Extra::kSparseWeights;
  if (weight.encoding != model::Tensor::Encoding::kExternal) return;
  if (weight.external.location.empty() && weight.external.offset == kWithheldOffset) return;
  usage_.extras |= Extra::kExternalWeights;
  const auto path = std::filesystem::path(weight.external.location).lexically_normal();
  if (path.empty() || path.is_absolute() || *path.begin() == "..")
    refuse("a file outside the model's folder");
}

// One such doubt says it all, as ranks that follow from an unknown one are unknown too.
void Demands::doubt_rank(model::ValueId id) {
  if (id == model::kAbsent || ranks_[id].rank >= 0 || std::exchange(doubts_ranks_, true)) return;
  add({.kind = Kind::kDoubt,
       .what =
           concat("the value '", shown(model_.values[id].name), "', with more than ", kMaxRank, " axes")});
}

FeatureSet Demands::judge(const TypedNode& typed) {
  const model::Node& node = typed.node;
  const Operator& op = operator_of(node);
  const Arena::Mark start = scratch_.mark();
  // A node that is too malformed for its rule has no rank. The verdict says what is wrong with it.
  if (attempt(failure_, [&] { ranks_.infer(node, op.rank_rule, scratch_); }) && op.rank_rule.adds_any_axes) {
    for (const model::ValueId id : node.outputs) doubt_rank(id);
  }
  if (op.kernel == nullptr) return {};
  for (const ValueType& type : typed.outputs) {
    usage_.extras |= extras_for(type.elements());
    if (type.kind() >= ValueType::Kind::kSequence) usage_.extras |= Extra::kContainers;
  }

  const auto known_here = [&](model::ValueId id) { return known(typed, id); };
  Verdict verdict(node, op.kernel->text, known_here, scratch_);
  const bool is_served = attempt(failure_, [&] {
    verdict.reach(op.kernel->declaration.classify);
    if (const auto check = op.kernel->declaration.check_constants) check(verdict);
    usage_.extras |= extras_of(op.kernel->declaration, verdict);
    if (const auto hints = op.kernel->declaration.hints) verdict.features |= hints(verdict);
  });
  scratch_.rewind(start);
  if (!is_served) {
    add({.kind = Kind::kRefusal, .what = shown(failure_.message)}, &node);
    return {};
  }
  if (verdict.revision > 0)
    add({.kind = Kind::kRevision, .what = describe_novelty(verdict.novelty), .revision = verdict.revision},
        &node);
  if (verdict.doubt != nullptr) add({.kind = Kind::kDoubt, .what = verdict.doubt}, &node);
  for (const model::Attribute& attribute : node.attributes) {
    if (attribute.tensor != nullptr) judge_weight(*attribute.tensor);
  }
  return verdict.features;
}

// A library goes by what the file declares, so a declared rank past the limit stands even if it is stale.
Known Demands::known(const TypedNode& typed, model::ValueId id) const {
  Known known = known_of(model_.values[id]);
  if (known.rank <= kMaxRank) {
    known.rank = static_cast<int>(std::min<int64_t>(ranks_[id].rank, INT32_MAX));
    known.count = ranks_[id].count;
  }
  if (const ElementType type = typed.types[id].held().element(); type != kUndefined) known.type = type;
  known.is_model_input = is_model_input_[id];
  return known;
}

const Demands::Operator& Demands::operator_of(const model::Node& node) {
  ((key_ = node.op) += '\0') += node.domain;
  const auto [entry, is_new] = operators_.try_emplace(key_);
  if (const DeclaredKernel* kernel = is_new ? kernel_for(node.domain, node.op) : nullptr)
    entry->second = {kernel, RankRule::of(node.op)};
  return entry->second;
}

// Past the limit, only a demand that is stricter than all before it can change a verdict.
void Demands::add(Demand demand, const model::Node* node) {
  if (node != nullptr) {
    demand.domain = node->domain;
    demand.op = node->op;
    demand.version = node->version;
  }
  const auto key = std::tuple(demand.kind, demand.op, demand.what);
  if (!positions_.contains(key)) {
    const auto is_as_strict = [&](const Demand& other) {
      return std::tie(other.kind, other.revision) >= std::tie(demand.kind, demand.revision);
    };
    if (usage_.demands.size() >= kMostDemands && std::ranges::any_of(usage_.demands, is_as_strict)) return;
    positions_[key] = usage_.demands.size();
    usage_.demands.push_back(std::move(demand));
  }
  std::vector<std::string>& names = usage_.demands[positions_[key]].node_names;
  if (node != nullptr && names.size() < kNamesPerRow) names.push_back(shown(node->name));
}

}  // namespace opkiln
