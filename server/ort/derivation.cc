#include "server/ort/derivation.h"

#include <algorithm>

#include "server/ort/kernels.h"
#include "server/ort/tracked.h"
#include "server/usage/schemas.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln::ort {
namespace {

// A line is "DOMAIN OP SINCE_VERSION FIRST_OPSET SIGNATURES". The body exists from that opset on; its types
// are the function's own variables, or literals, or '-' for an absent input.
constexpr std::string_view kBodies =
#include "server/ort/function_bodies.inc"
    ;

struct Body {
  int first_opset = 0;
  std::string_view signatures;
};

const Body* body_of(const Schema& schema) {
  static const auto bodies = [] {
    std::map<const Schema*, Body> all;
    for (const std::string_view line : pieces(kBodies, '\n')) {
      const std::vector<std::string_view> words = pieces(line, ' ');
      all[find_schema(words[0], words[1], parse_int(words[2]).value_or(0))] = {
          parse_int(words[3]).value_or(0), line.substr(words[4].data() - line.data())};
    }
    return all;
  }();
  const auto found = bodies.find(&schema);
  return found != bodies.end() ? &found->second : nullptr;
}

std::string whole_signature(const UsageRow& row) {
  return concat(row.domain, ":", row.op, " ", row.version, " ", joined(row.inputs), ">", joined(row.outputs));
}

std::string exported_signature(const UsageRow& row) {
  std::string text = concat(row.domain, ":", row.op, " ", row.version);
  const Tracking* tracking = tracking_of(row.domain, row.op);
  if (tracking == nullptr) return concat(text, " ", argument_type(row, false, 0));
  for (const Argument argument : tracking->arguments) text += concat(" ", types_of(row, argument).bits);
  return text;
}

}  // namespace

bool has_replacement(const UsageRow& row) {
  const Schema* schema = find_schema(row.domain, row.op, row.version);
  return schema != nullptr && (body_of(*schema) != nullptr || has_kernel(in_float(row)));
}

Derivation::Derivation(const std::vector<UsageRow>& nodes, const ModelFacts& facts) : facts_(facts) {
  for (const UsageRow& row : nodes) {
    if (schemas_of(row.domain, row.op).empty()) continue;
    exported_.insert(exported_signature(row));
    index(row);
  }
}

void Derivation::index(const UsageRow& row) {
  by_operator_[qualified_name(row.domain, row.op)].push_back(&row);
}

std::vector<const UsageRow*> Derivation::rows_of(std::string_view qualified_op) const {
  const auto found = by_operator_.find(qualified_op);
  return found != by_operator_.end() ? found->second : std::vector<const UsageRow*>();
}

// ONNX Runtime gives a domain that the model does not import its newest opset.
int Derivation::opset(std::string_view domain) const {
  if (const auto found = facts_.opsets.find(domain); found != facts_.opsets.end()) return found->second;
  return domain == model::kOnnxDomain ? newest_onnx_opset() : newest_opset(domain);
}

std::vector<UsageRow> Derivation::parse(std::string_view signatures, Substitution substitute) const {
  std::vector<UsageRow> rows;
  for (const std::string_view signature : pieces(signatures, ';')) {
    const std::vector<std::string_view> words = pieces(signature, ' ');
    const size_t colon = words[0].find(':');
    const std::string_view domain =
        colon != std::string_view::npos ? words[0].substr(0, colon) : model::kOnnxDomain;
    const Schema* schema = find_schema(domain, words[0].substr(colon + 1), opset(domain));
    if (schema == nullptr) continue;
    UsageRow row{.domain = std::string(domain),
                 .op = std::string(schema->op),
                 .version = opset(domain) > newest_opset(domain) ? opset(domain) : schema->since_version};
    std::vector<std::string>* side = &row.inputs;
    bool applies = true;
    for (const std::string_view word : std::span(words).subspan(1)) {
      if (word == ">") {
        side = &row.outputs;
      } else {
        side->emplace_back(word == "-" ? kAbsentType : substitute(word));
        applies = applies && (word == "-" || side->back() != kAbsentType);
      }
    }
    if (applies) rows.push_back(std::move(row));
  }
  return rows;
}

void Derivation::add(std::string_view signatures, Substitution substitute) {
  for (UsageRow& row : parse(signatures, substitute)) add(std::move(row));
}

void Derivation::add_untyped(std::string_view domain, std::string_view op) {
  if (!schemas_of(domain, op).empty())
    add(concat(domain, ":", op), [](std::string_view word) { return word; });
}

bool Derivation::add(UsageRow row) {
  row.origin = origin_;
  row.nodes = 0;
  const std::string signature = whole_signature(row);
  if (const auto found = runs_.find(signature); found != runs_.end()) return found->second;
  runs_[signature] = false;  // Ends a body that comes back to its own operator.
  if (exported_.insert(exported_signature(row)).second) index(derived_.emplace_back(row));
  const bool runs = origin_ == Origin::kSavedOptimization || expand(row);
  return runs_[signature] = runs;
}

bool Derivation::expand(const UsageRow& row) {
  if (has_kernel(row)) return true;
  const bool by_body = add_body(row);
  // Releases differ in which way they choose for float16, so both are added.
  const UsageRow widened = in_float(row);
  if (widened == row || !has_kernel(widened)) return by_body;
  add(widened);
  casts_to_float_ = true;
  for (UsageRow& cast :
       parse("Cast float16 > float ; Cast float > float16", [](std::string_view word) { return word; })) {
    cast.node_names = row.node_names;
    add(std::move(cast));
  }
  return true;
}

bool Derivation::add_body(const UsageRow& row) {
  const Schema* schema = find_schema(row.domain, row.op, row.version);
  const Body* body = schema != nullptr ? body_of(*schema) : nullptr;
  if (body == nullptr || body->first_opset > opset(row.domain)) return false;
  Bindings bindings(*schema);
  for (const bool output : {false, true}) {
    const size_t count = std::max((output ? schema->outputs : schema->inputs).size(),
                                  (output ? row.outputs : row.inputs).size());
    for (size_t i = 0; i < count; ++i) bindings.bind(output, i, argument_type(row, output, i));
  }
  bool runs = body->first_opset >= schema->since_version;  // ONNX Runtime 1.26 does not find older bodies.
  for (const ElementType precision : facts_.precisions | kFloat) {
    const auto substitute = [&](std::string_view word) {
      return word == "float" ? type_text(precision) : bindings.substitute(word);
    };
    for (UsageRow& part : parse(body->signatures, substitute)) {
      // The table merges a body's variants, so only what works on the node's own data surely has to run.
      const bool is_sure = !part.inputs.empty() && !row.inputs.empty() && part.inputs[0] == row.inputs[0];
      part.node_names = row.node_names;
      if (!add(std::move(part)) && is_sure) runs = false;
    }
  }
  return runs;
}

void Derivation::add_isolated_float16() {
  if (!casts_to_float_) return;
  std::vector<UsageRow> widened;
  for (const auto& [name, rows] : by_operator_) {
    for (const UsageRow* row : rows) {
      if (std::ranges::count(row->inputs, "float16") != 0) widened.push_back(in_float(*row));
    }
  }
  for (UsageRow& row : widened) {
    if (has_kernel(row)) add(std::move(row));
  }
}

}  // namespace opkiln::ort
