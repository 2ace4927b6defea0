#include "server/usage/model_usage.h"

#include <algorithm>
#include <unordered_map>

#include "base/failure.h"
#include "declarations/declarations.h"
#include "server/base/error.h"
#include "server/ort/derivation.h"
#include "server/ort/kernels.h"
#include "server/ort/optimizers.h"
#include "server/usage/inference.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln {
namespace {

constexpr size_t kNamesPerRow = 3;
constexpr int kOldestMinimalFormat = 5;

// Counts typed nodes into rows, and notes what the rules about ONNX Runtime ask of a model.
class Tally {
 public:
  Tally(const model::Model& model, Usage& usage, ort::ModelFacts& facts)
      : model_(model), usage_(usage), facts_(facts) {
    for (const model::Opset& opset : model.opsets) {
      if (newest_opset(opset.domain) != 0) facts.opsets[std::string(opset.domain)] = opset.version;
    }
  }

  void count(const TypedNode& typed) {
    const model::Node& node = typed.node;
    const FeatureSet features = features_or_refusal(node);
    key_.clear();
    for (const uint32_t number :
         {static_cast<uint32_t>(node.version), features.bits, static_cast<uint32_t>(typed.inputs.size())}) {
      key_.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
    for (const std::string_view text : {node.domain, node.op}) (key_ += text) += '\0';
    for (const auto types : {typed.inputs, typed.outputs}) {
      for (const std::string_view type : types) (key_ += type) += '\0';
    }
    const auto [entry, is_new] = row_numbers_.try_emplace(key_, usage_.rows.size());
    if (is_new) add_row(typed, features);
    UsageRow& row = usage_.rows[entry->second];
    ++row.nodes;
    if (row.node_names.size() < kNamesPerRow) row.node_names.push_back(shown(node.name));

    for (const model::Attribute& attribute : node.attributes) {
      if (attribute.ints.size() == 1 &&
          (attribute.name == "stash_type" || attribute.name == "softmax_precision")) {
        facts_.precisions |= TypeSet(element_type(attribute.ints[0])) & kAllTypes;
      }
    }
  }

 private:
  FeatureSet features_or_refusal(const model::Node& node) {
    FeatureSet features;
    if (attempt(failure_, [&] { features = features_of(node); })) return features;
    throw Error(Error::Kind::kInvalid, concat("node '", shown(node.name), "': ", shown(failure_.message)));
  }

  // A node of an opset that is newer than our tables keeps that number, since its operator may have changed.
  void add_row(const TypedNode& typed, FeatureSet features) {
    const model::Node& node = typed.node;
    const bool is_onnx = model_.format == model::Format::kOnnx;
    if (is_onnx && node.domain == model::kOnnxDomain)
      facts_.opsets.try_emplace(std::string(node.domain), node.version);
    const bool resolves = is_onnx && typed.schema != nullptr && node.version <= newest_opset(node.domain);
    usage_.rows.push_back({.domain = shown(node.domain),
                           .op = shown(node.op),
                           .version = resolves ? typed.schema->since_version : node.version,
                           .inputs = {typed.inputs.begin(), typed.inputs.end()},
                           .outputs = {typed.outputs.begin(), typed.outputs.end()},
                           .features = features});
  }

  const model::Model& model_;
  Usage& usage_;
  ort::ModelFacts& facts_;
  std::unordered_map<std::string, size_t> row_numbers_;
  std::string key_;
  Failure failure_;
};

void warn_of_file(const model::Model& model, const ort::ModelFacts& facts, Usage& usage) {
  for (const auto& [domain, version] : facts.opsets) {
    // Files that ONNX Runtime saves import all its domains, used or not.
    if (std::ranges::count(usage.rows, domain, &UsageRow::domain) == 0) continue;
    if (version > newest_opset(domain)) {
      usage.warnings.push_back(
          concat("opset ", version, " of ", domain, " is newer than ", newest_opset(domain),
                 ", the newest known; its operators are taken to be typed as they were then"));
    } else if (domain == model::kOnnxDomain && version > ort::newest_onnx_opset()) {
      usage.warnings.push_back(concat("ONNX Runtime ", ort::checked_version(), " loads opsets up to ",
                                      ort::newest_onnx_opset(), ", not ", version));
    }
  }
  if (model.format != model::Format::kOrt) return;
  if (model.ort_format_version < kOldestMinimalFormat) {
    usage.warnings.push_back(concat("it is in .ort format ", model.ort_format_version,
                                    ", and minimal builds of ONNX Runtime load only formats 5 and 6"));
  }
  if (std::ranges::count(usage.rows, "com.microsoft.nchwc", &UsageRow::domain) != 0) {
    usage.warnings.emplace_back(
        "it holds com.microsoft.nchwc nodes, so ONNX Runtime runs it only on CPUs like the one that "
        "converted it");
  }
}

void warn_of_row(const UsageRow& row, bool runs, std::vector<std::string>& warnings) {
  const auto is_open = [](const std::string& type) { return type != kAbsentType && !is_known(type); };
  const char* complaint = nullptr;
  if (find_schema(row.domain, row.op, row.version) == nullptr) {
    complaint = " is no known operator; it is kept as a custom one";
  } else if (!runs && row.version <= newest_opset(row.domain)) {
    if (room_for_warning(warnings)) {
      warnings.push_back(
          concat(describe_node(row), " has no CPU kernel in ONNX Runtime ", ort::checked_version()));
    }
  } else if (std::ranges::any_of(row.inputs, is_open) || std::ranges::any_of(row.outputs, is_open)) {
    complaint = " has an argument whose type cannot be known, so all types are kept for it";
  }
  if (complaint != nullptr && room_for_warning(warnings)) warnings.push_back(describe_node(row) + complaint);
}

}  // namespace

Usage model_usage(const model::Model& model) {
  const bool is_onnx = model.format == model::Format::kOnnx;
  Usage usage{.format = is_onnx ? MemberFormat::kOnnx : MemberFormat::kOrt};
  ort::ModelFacts facts;
  Tally tally(model, usage, facts);
  infer_types(model, [&tally](const TypedNode& node) { tally.count(node); });
  warn_of_file(model, facts, usage);

  ort::Derivation derivation(usage.rows, facts);
  for (const UsageRow& row : usage.rows) {
    warn_of_row(row, is_onnx ? derivation.expand(row) : ort::has_kernel(row), usage.warnings);
  }
  if (is_onnx) {
    // Where a local function has the name of a known operator, ONNX Runtime prefers its own kernel.
    for (const model::FunctionName& function : model.functions)
      derivation.add_untyped(function.domain, function.name);
    ort::add_optimizations(derivation);
  } else {
    ort::add_saved_optimizations(derivation, model.produced_op_ids);
  }
  for (UsageRow& row : std::move(derivation).derived_rows()) usage.rows.push_back(std::move(row));
  return usage;
}

}  // namespace opkiln
