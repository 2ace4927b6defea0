#include "server/usage/analyze.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/failure.h"
#include "model/channel_blocks.h"
#include "model/reader.h"
#include "server/base/error.h"
#include "server/usage/demands.h"
#include "server/usage/interface.h"
#include "server/usage/patterns.h"
#include "server/usage/text.h"

namespace opkiln {
namespace {

// At most what inference, the tally and the search for patterns keep, with the slack of growing vectors.
constexpr size_t kBytesPerValue = 152, kBytesPerContainer = 96, kBytesPerNode = 72, kBytesPerRow = 1024;
constexpr size_t kBytesPerForm = 96, kBytesPerAttribute = 128;

// One is enough to refuse a model, and versions differ over only a few dozen attributes.
constexpr size_t kMostUnusual = 200;

void require_within(bool holds, const char* limit) {
  if (!holds) throw Error(Error::Kind::kOverLimit, concat(model::kOverLimit, " of ", limit));
}

// Counts typed nodes into rows, and adds those for the patterns that they stand in.
class Tally {
 public:
  Tally(const model::Model& model, Usage& usage, IsUnusual is_unusual, Allowance& allowance)
      : model_(model), usage_(usage), is_unusual_(is_unusual), allowance_(allowance) {
    for (const model::Opset& opset : model.opsets) {
      if (opset.domain == model::kOnnxDomain) opset_ = opset.version;
      if (is_onnx() && (opset.domain == model::kOnnxDomain || opset.domain == kMlDomain))
        usage.opsets[std::string(opset.domain)] = opset.version;
    }
  }

  void count(const TypedNode& typed, FeatureSet features) {
    const model::Node& node = typed.node;
    allowance_.take(kBytesPerNode);
    const auto [entry, is_new] = row_numbers_.try_emplace(key_of(typed, features), usage_.rows.size());
    if (is_new) add_row(typed, features);
    UsageRow& row = usage_.rows[entry->second];
    row.nodes += typed.times;
    if (row.node_names.size() < kNamesPerRow) row.node_names.push_back(shown(node.name));
    placed_.push_back({&node, kinds_[entry->second], entry->second});
    if (is_onnx() && typed.schema != nullptr) note_form(node, entry->second);

    for (const model::Attribute& attribute : node.attributes) {
      if (attribute.ints.size() == 1 &&
          (attribute.name == "stash_type" || attribute.name == "softmax_precision"))
        precisions_.emplace(entry->second, element_type(attribute.ints[0]));
    }
  }

  void add_patterns() {
    std::vector<UsageRow> patterns = std::move(unusual_);
    if (model_.shares_bodies) {
      std::ranges::move(possible_patterns(usage_.rows), std::back_inserter(patterns));
    } else {
      std::set<std::pair<size_t, Match>> seen;
      find_patterns(model_, placed_, usage_.rows, [&](const PlacedNode& placed, Match match) {
        if (!seen.emplace(placed.row, match).second) return;
        patterns.push_back(pattern_row(usage_.rows[placed.row], match));
        patterns.back().node_names = {shown(placed.node->name)};
      });
    }
    for (const auto& [row, precision] : precisions_) {
      if (precision == kFloat || precision == kUndefined) continue;
      patterns.emplace_back(pattern_row(usage_.rows[row], {Pattern::kPrecision})).outputs = {precision};
    }
    for (const model::FunctionName& function : model_.functions) {
      const Schema* schema = find_schema(function.domain, function.name, opset_);
      if (schema == nullptr) continue;
      const UsageRow named{std::string(schema->domain), std::string(schema->op), schema->since_version};
      patterns.emplace_back(pattern_row(named, {Pattern::kShadowed})).opset = opset_;
    }
    for (UsageRow& row : patterns) add(std::move(row));
  }

  // An id is "domain:op:since_version". The file does not give the types, but all that saved optimisations
  // do to an operator that is there already, or whose name starts with QLinear, is to quantise its data.
  void add_saved_optimizations() {
    TypeSet quantized;
    for (const UsageRow& row : usage_.rows) {
      if (row.pattern == Pattern::kRequantized) quantized |= row.inputs[0].element();
    }
    for (const std::string_view id : std::set(model_.produced_op_ids.begin(), model_.produced_op_ids.end())) {
      const size_t first = id.find(':'), last = id.rfind(':');
      const int version = first != last ? parse_int(id.substr(last + 1)).value_or(-1) : -1;
      if (version < 0) continue;
      UsageRow row{.domain = first == 0 ? std::string(model::kOnnxDomain) : shown(id.substr(0, first)),
                   .op = shown(id.substr(first + 1, last - first - 1)),
                   .version = version,
                   .origin = Origin::kSavedOptimization,
                   .opset = opset_};
      const bool takes_quantized = row.op.starts_with("QLinear")
                                       ? !has_word("QLinearConcat QLinearWhere", row.op)
                                       : row.domain == model::kOnnxDomain;
      if (!takes_quantized || quantized.empty()) {
        add(std::move(row));
        continue;
      }
      for (const ElementType type : quantized) {
        row.inputs = {type};
        add(row);
      }
    }
  }

 private:
  bool is_onnx() const { return model_.format == model::Format::kOnnx; }

  static void require_text_within(size_t bytes) {
    require_within(bytes <= kMostUsageBytes, "4 MiB for the names and types of its distinct nodes");
  }

  const std::string& key_of(const TypedNode& typed, FeatureSet features) {
    key_.clear();
    for (const uint32_t number : {static_cast<uint32_t>(typed.node.version), features.bits,
                                  static_cast<uint32_t>(typed.inputs.size())}) {
      key_.append(reinterpret_cast<const char*>(&number), sizeof number);
    }
    for (const std::string_view text : {typed.node.domain, typed.node.op}) (key_ += text) += '\0';
    for (const auto types : {typed.inputs, typed.outputs}) {
      for (const ValueType& type : types) {
        key_ += static_cast<char>(type.element());
        if (type.element() != kUndefined) continue;
        (key_ += type.text()) += '\0';
        require_text_within(key_.size());
      }
    }
    return key_;
  }

  // The nodes of one row may differ in their attributes. Each set of names and kinds is judged once.
  void note_form(const model::Node& node, size_t row) {
    key_.assign(reinterpret_cast<const char*>(&row), sizeof row);
    for (const model::Attribute& attribute : node.attributes)
      ((key_ += attribute.name) += '\0') += static_cast<char>(attribute.kind);
    if (!forms_.insert(key_).second) return;
    require_text_within(form_bytes_ += key_.size());
    allowance_.take(kBytesPerForm + key_.size() + node.attributes.size() * kBytesPerAttribute);
    UsageRow form = pattern_row(usage_.rows[row], {Pattern::kUnusual});
    for (const model::Attribute& attribute : node.attributes)
      form.attributes.push_back(concat(shown(attribute.name), ":", attribute.kind));
    if (!is_unusual_(form) || unusual_.size() == kMostUnusual) return;
    form.node_names = {shown(node.name)};
    unusual_.push_back(std::move(form));
  }

  void add(UsageRow row) {
    const size_t arguments = row.inputs.size() + row.outputs.size();
    arguments_ += arguments;
    require_within(usage_.rows.size() < kMostRows, "20,000 combinations of operator, opset and types");
    require_within(arguments_ <= kMostArguments, "200,000 inputs and outputs of its distinct nodes");
    allowance_.take(kBytesPerRow + arguments * sizeof(ValueType));
    usage_.rows.push_back(std::move(row));
  }

  // A node of an opset that is newer than our tables keeps that number, since its operator may have changed.
  void add_row(const TypedNode& typed, FeatureSet features) {
    const model::Node& node = typed.node;
    require_text_within(key_bytes_ += key_.size());
    if (opset_ == 0 && is_onnx() && node.domain == model::kOnnxDomain) opset_ = node.version;
    const bool resolves = is_onnx() && typed.schema != nullptr && node.version <= newest_opset(node.domain);
    add({.domain = shown(node.domain),
         .op = shown(node.op),
         .version = resolves ? typed.schema->since_version : node.version,
         .inputs = {typed.inputs.begin(), typed.inputs.end()},
         .outputs = {typed.outputs.begin(), typed.outputs.end()},
         .features = features,
         .opset = opset_});
    kinds_.push_back(&NodeKind::of(node.domain, node.op));
  }

  const model::Model& model_;
  Usage& usage_;
  const IsUnusual is_unusual_;
  Allowance& allowance_;
  int opset_ = 0;
  size_t arguments_ = 0, key_bytes_ = 0;  // Of all rows.
  std::unordered_map<std::string, size_t> row_numbers_;
  std::vector<const NodeKind*> kinds_;  // By row.
  std::vector<PlacedNode> placed_;
  std::set<std::pair<size_t, ElementType>> precisions_;  // With the row that asks for each.
  std::unordered_set<std::string> forms_;
  size_t form_bytes_ = 0;
  std::vector<UsageRow> unusual_;
  std::string key_;
};

void warn_of_file(const model::Model& model, Usage& usage) {
  constexpr int kOldestMinimalFormat = 5;
  for (const model::Opset& opset : model.opsets) {
    const int newest = newest_opset(opset.domain);
    // Files that ONNX Runtime saves import all its domains, used or not.
    if (newest == 0 || opset.version <= newest ||
        std::ranges::count(usage.rows, opset.domain, &UsageRow::domain) == 0)
      continue;
    if (!room_for_warning(usage.warnings)) break;
    usage.warnings.push_back(
        concat("opset ", opset.version, " of ", opset.domain, " is newer than ", newest,
               ", the newest known; its operators are taken to be typed as they were then"));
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

void warn_of_row(const UsageRow& row, std::vector<std::string>& warnings) {
  const auto is_open = [](const ValueType& type) { return !type.is_absent() && !type.is_known(); };
  const char* complaint = nullptr;
  if (find_schema(row.domain, row.op, row.version) == nullptr) {
    complaint = " is no known operator; it is kept as a custom one";
  } else if (std::ranges::any_of(row.inputs, is_open) || std::ranges::any_of(row.outputs, is_open)) {
    complaint = " has an argument whose type cannot be known, so all types are kept for it";
  }
  if (complaint != nullptr && room_for_warning(warnings)) warnings.push_back(describe_node(row) + complaint);
}

size_t bytes_for_values(const model::Model& model) {
  size_t bytes = model.values.size() * kBytesPerValue;
  for (const model::Value& value : model.values) {
    for (const model::Type* type = value.type; type != nullptr; type = type->inner) {
      if (type->kind != model::Type::Kind::kTensor)
        bytes += kBytesPerContainer + type->opaque_domain.size() + type->opaque_name.size();
    }
  }
  return bytes;
}

Usage usage_of(const model::Model& model, IsUnusual is_unusual, Allowance& allowance) {
  allowance.take(bytes_for_values(model));
  Usage usage{.format = model.format == model::Format::kOnnx ? MemberFormat::kOnnx : MemberFormat::kOrt,
              .ir_version = static_cast<int>(std::clamp<int64_t>(model.ir_version, 0, INT32_MAX))};
  Tally tally(model, usage, is_unusual, allowance);
  Demands demands(model, usage);
  const std::vector<ValueType> types =
      infer_types(model, [&](const TypedNode& node) { tally.count(node, demands.judge(node)); });
  usage.interface = interface_of(model, types, allowance);
  usage.external_files = external_files_of(model);
  usage.largest_tensor = largest_tensor_of(model);
  warn_of_file(model, usage);
  for (const UsageRow& row : usage.rows) warn_of_row(row, usage.warnings);
  tally.add_patterns();
  tally.add_saved_optimizations();
  return usage;
}

}  // namespace

Usage model_usage(std::string_view content, IsUnusual is_unusual, Allowance allowance) {
  require_within(content.size() <= kMaxModelBytes, "2 GiB for a model");
  const model::Bytes file(reinterpret_cast<const uint8_t*>(content.data()), content.size());
  const auto read = model::format_of(file) == model::Format::kOrt ? model::read_ort : model::survey_onnx;
  const auto draw = [&](size_t bytes) { return allowance.try_take(bytes); };
  const Meter::MayTake may_take = draw;
  Meter meter = {.may_take = &may_take};
  Arena arena(&meter);
  const model::Model* model = nullptr;
  Failure failure;
  if (Arena scratch(&meter);
      !attempt(failure, [&] { model::mark_channel_blocks(*(model = &read(file, arena, scratch)), arena); })) {
    allowance.check();
    const bool too_large = std::string_view(failure.message).starts_with(model::kOverLimit);
    throw Error(too_large ? Error::Kind::kOverLimit : Error::Kind::kInvalid, shown(failure.message));
  }
  return usage_of(*model, is_unusual, allowance);
}

}  // namespace opkiln
