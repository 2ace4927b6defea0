#include "server/ort/derivation.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "base/function_ref.h"
#include "server/ort/optimizer_rules.h"
#include "server/usage/patterns.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

// Gives the type for a word of a signature; an absent one drops the operator.
using Substitution = FunctionRef<ValueType(std::string_view)>;

// The order in which exports add the origins.
int rank(Origin origin) {
  return origin == Origin::kLayoutOptimizer     ? 3
         : origin == Origin::kExtendedOptimizer ? 2
         : origin == Origin::kExpansion         ? 1
                                                : 0;
}

bool has_float16(const UsageRow& row) {
  return std::ranges::count(row.inputs, ValueType(kFloat16)) +
             std::ranges::count(row.outputs, ValueType(kFloat16)) !=
         0;
}

std::string_view domain_of(std::string_view name) {
  return name.starts_with("ms:")      ? model::kMicrosoftDomain
         : name.starts_with("nchwc:") ? "com.microsoft.nchwc"
         : name.starts_with("nhwc:")  ? "com.ms.internal.nhwc"
                                      : model::kOnnxDomain;
}

bool is_about_quantized_type(Pattern pattern) {
  return pattern == Pattern::kRequantized || pattern == Pattern::kDequantized ||
         pattern == Pattern::kQuantized;
}

std::span<const Rule* const> rules_for(Pattern pattern) {
  static const auto by_pattern = [] {
    std::map<Pattern, std::vector<const Rule*>> all;
    for (const Rule& rule : rules::kAll) all[rule.pattern].push_back(&rule);
    return all;
  }();
  const auto found = by_pattern.find(pattern);
  if (found == by_pattern.end()) return {};
  return found->second;
}

// A row of an .onnx file has the version that the newest ONNX gives its operator.
void resolve_version(const Runtime& runtime, MemberFormat format, UsageRow& row) {
  if (format != MemberFormat::kOnnx || row.version > runtime.newest_opset(row.domain)) return;
  if (const Schema* schema = runtime.schema_at(row.domain, row.op, row.version))
    row.version = schema->since_version;
}

// All that follows from one row on one kind of CPU. Each step takes the origin of what it works on, and may
// only raise it.
class Derivation {
 public:
  Derivation(const Runtime& runtime, Cpu cpu, MemberFormat format, UsageRow source)
      : runtime_(runtime), cpu_(cpu), is_onnx_(format == MemberFormat::kOnnx), source_(std::move(source)) {
    resolve_version(runtime, format, source_);
  }

  bool runs() && { return expand(source_, Origin::kExpansion); }

  std::vector<UsageRow> all() && {
    const Origin origin = is_onnx_ ? Origin::kExpansion : Origin::kSavedOptimization;
    if (source_.pattern == Pattern::kShadowed) {
      // Where a local function has the name of a known operator, ONNX Runtime prefers its own kernel.
      add(source_, origin);
    } else if (source_.pattern == Pattern::kPrecision) {
      UsageRow node = source_;
      node.outputs.clear();
      if (is_onnx_ && !has_kernel(node)) add_body(node, source_.outputs.at(0), origin);
    } else if (source_.origin == Origin::kPattern) {
      optimize(source_, origin);
    } else {
      follow(source_, origin);
    }
    return std::move(derived_);
  }

 private:
  bool has_kernel(const UsageRow& row) const { return runtime_.has_kernel(row, cpu_); }

  // Adds what runs if no kernel takes the row: its function's body, or float in place of float16 with casts
  // around it. Releases differ in which of the two they choose. Returns whether it runs in one way or
  // another.
  bool expand(const UsageRow& row, Origin origin) {
    const bool is_served = has_kernel(row);
    if (!is_onnx_) return is_served;
    const bool runs = is_served || add_body(row, kFloat, origin);
    if (!has_float16(row) || (is_served && row.op == "Cast")) return runs;
    // Even one that has a kernel is cast if its neighbours are.
    const UsageRow widened = in_float(row);
    if (!has_kernel(widened)) return runs;
    add(widened, origin);
    add("Cast float16 > float ; Cast float > float16", row, ValueType::parse, origin);
    return true;
  }

  // A file may import no opset of ONNX's, or give only each node's own version.
  int opset(std::string_view domain) const {
    if (domain != model::kOnnxDomain) return newest_opset(domain);
    if (source_.opset != 0) return source_.opset;
    return source_.domain == domain ? source_.version : runtime_.newest_opset(domain).value_or(0);
  }

  // "[ms:]OP[-VERSION] INPUT... [> OUTPUT...] ; ...", where "-" is an absent input. Without a version the
  // operators are those of the model's opset, if they exist there. One with '?' before it is only in some
  // forms of a body, and counts as no node.
  std::vector<UsageRow> parse(std::string_view signatures, const UsageRow& own,
                              Substitution substitute) const {
    std::vector<UsageRow> rows;
    for (const std::string_view signature : pieces(signatures, ';')) {
      const bool is_certain = !signature.starts_with('?');
      const std::vector<std::string_view> words = pieces(signature.substr(is_certain ? 0 : 1), ' ');
      const bool is_own = words[0] == "=";
      UsageRow row{.domain = own.domain, .op = own.op, .version = own.version};
      if (!is_own) {
        const std::string_view domain = domain_of(words[0]);
        const std::vector<std::string_view> name = pieces(words[0].substr(words[0].find(':') + 1), '-');
        const Schema* schema =
            runtime_.schema_at(domain, name[0], name.size() > 1 ? parse_int(name[1]).value() : opset(domain));
        if (schema == nullptr) continue;
        row = {std::string(domain), std::string(schema->op),
               opset(domain) > newest_opset(domain) ? opset(domain) : schema->since_version};
      }
      row.nodes = is_certain ? 1 : 0;
      std::vector<ValueType>* side = &row.inputs;
      bool applies = true;
      for (const std::string_view word : std::span(words).subspan(1)) {
        if (word == ">") {
          side = &row.outputs;
        } else {
          side->push_back(word == "-" ? kAbsentType : substitute(word));
          applies = applies && (word == "-" || is_own || !side->back().is_absent());
        }
      }
      // Only an index keeps its type when the data is quantised.
      if (is_own && row.inputs.size() > 1 && kFloats.contains(row.inputs[1].element())) row.inputs.pop_back();
      if (applies) rows.push_back(std::move(row));
    }
    return rows;
  }

  void add(std::string_view signatures, const UsageRow& own, ValueType (*type)(std::string_view),
           Origin origin) {
    for (UsageRow& row : parse(signatures, own, [type](std::string_view word) { return type(word); }))
      add(std::move(row), origin);
  }

  // Adds a row with what follows from it, and returns whether it runs.
  bool add(UsageRow row, Origin origin) {
    row = {std::move(row.domain),
           std::move(row.op),
           row.version,
           std::move(row.inputs),
           std::move(row.outputs),
           {},
           origin};
    if (const auto known = std::ranges::find(tried_, row); known != tried_.end())
      return runs_[known - tried_.begin()];
    const size_t index = tried_.size();
    tried_.push_back(row);
    runs_.push_back(false);  // Ends a body that comes back to its own operator.
    const bool runs = follow(row, origin);
    // An optimiser makes nothing that could not run.
    if (runs || origin == Origin::kExpansion) derived_.push_back(std::move(row));
    runs_[index] = runs;
    return runs;
  }

  bool follow(const UsageRow& row, Origin origin) {
    const bool runs = expand(row, origin);
    if (!runs) return false;
    apply_rules(Pattern::kNone, row, origin);
    if (is_onnx_ && row.op == "QuantizeLinear" && argument_type(row, true, 0) == kInt8) {
      const auto unsigned_pair = row.domain == model::kOnnxDomain
                                     ? "QuantizeLinear * > uint8 ; DequantizeLinear uint8"
                                     : "ms:QuantizeLinear * > uint8 ; ms:DequantizeLinear uint8";
      add(unsigned_pair, row, ValueType::parse, raised(origin, Origin::kExtendedOptimizer));
    }
    return true;
  }

  std::vector<UsageRow> body_of(const UsageRow& row, const ValueType& precision) const {
    const Schema* schema = find_schema(row.domain, row.op, row.version);
    const Body* body = schema != nullptr ? runtime_.body_of(*schema) : nullptr;
    if (body == nullptr || body->first_opset > opset(row.domain)) return {};
    Bindings bindings(*schema);
    for (const bool output : {false, true}) {
      const size_t count = std::max((output ? schema->outputs : schema->inputs).size(),
                                    (output ? row.outputs : row.inputs).size());
      for (size_t i = 0; i < count; ++i) bindings.bind(output, i, argument_type(row, output, i));
    }
    return parse(body->signatures, row, [&](std::string_view word) {
      return word == "float" ? precision : bindings.substitute(word);
    });
  }

  bool add_body(const UsageRow& row, const ValueType& precision, Origin origin) {
    const std::vector<UsageRow> parts = body_of(row, precision);
    bool runs = !parts.empty();
    for (const UsageRow& part : parts) {
      if (!add(part, origin) && part.nodes != 0) runs = false;
    }
    for (const UsageRow& pattern : possible_patterns(parts)) optimize(pattern, origin);
    return runs;
  }

  Origin raised(Origin origin, Origin least) const {
    return is_onnx_ && rank(least) > rank(origin) ? least : origin;
  }

  void optimize(const UsageRow& row, Origin origin) {
    if (row.pattern == Pattern::kTransposed || row.pattern == Pattern::kChannelsLast) {
      if (row.pattern == Pattern::kChannelsLast) {
        push_transpose(row, raised(origin, Origin::kLayoutOptimizer));
      } else if (is_onnx_) {
        push_transpose(row, raised(origin, Origin::kExtendedOptimizer));
      }
    } else if (row.pattern == Pattern::kHalfChannelsLast || row.pattern == Pattern::kFloatChannelsLast) {
      put_channels_last(row, raised(origin, Origin::kLayoutOptimizer));
    } else if (is_about_quantized_type(row.pattern) ||
               (may_be_quantized(row.pattern) && argument_type(row, false, 0) == kInt8)) {
      quantize(row, origin);
    } else {
      apply_rules(row.pattern, row, origin);
      // Optimisers run again once float16 nodes have been cast.
      if (has_float16(row)) apply_rules(row.pattern, in_float(row), origin);
    }
  }

  // The optimiser does so for the types in which it finds a kernel for such a convolution.
  void put_channels_last(const UsageRow& row, Origin origin) {
    const ElementType type = row.pattern == Pattern::kHalfChannelsLast ? kFloat16 : kFloat;
    if (!has_kernel({std::string(model::kMicrosoftDomain), "NhwcFusedConv", 1, {type}})) return;
    apply_rules(row.pattern, type == kFloat && is_onnx_ ? in_float(row) : row, origin);
    push_transpose(row, origin);
  }

  void quantize(UsageRow row, Origin origin) {
    apply_rules(row.pattern, row, origin);
    if (row.pattern == Pattern::kRequantized && is_onnx_ && is_composite(row.op)) {
      UsageRow as_written = row;
      as_written.inputs[0] = kFloat;
      as_written.origin = Origin::kExpansion;
      for (UsageRow& part : has_kernel(as_written) ? std::vector<UsageRow>() : body_of(as_written, kFloat)) {
        if (argument_type(part, false, 0) != kFloat) continue;
        part = pattern_row(std::move(part), {Pattern::kRequantized, row.inputs[0].element()});
        for (const Pattern pattern : {Pattern::kRequantized, Pattern::kDequantized, Pattern::kQuantized})
          apply_rules(pattern, part, origin);
      }
    }
    if (is_onnx_ && row.inputs.at(0) == kInt8) {
      row.inputs[0] = kUint8;
      quantize(std::move(row), origin);
    }
  }

  // A Transpose that is put around a node, or pushed past it, meets the types that the node gives and takes.
  void push_transpose(const UsageRow& row, Origin origin) {
    apply_rules(Pattern::kTransposed, row, origin);
    if (const NodeKind& kind = NodeKind::of(row.domain, row.op); !kind.keeps_axes && !kind.has_window) return;
    const bool takes_many = has_word(rules::kBroadcasting, row.op) && !row.op.starts_with("QLinear");
    std::set<ValueType> types(row.inputs.begin(),
                              takes_many ? row.inputs.end() : row.inputs.begin() + !row.inputs.empty());
    if (!row.outputs.empty()) types.insert(row.outputs[0]);
    for (const ValueType& type : types) {
      if (type.element() == kUndefined && !type.is_any()) continue;
      const auto same = [&type](std::string_view) { return type; };
      for (UsageRow& transpose : parse("Transpose T", row, same)) add(std::move(transpose), origin);
      if (type != kInt8 || !is_onnx_) continue;
      add("Transpose uint8", row, ValueType::parse, origin);
    }
    if (!is_onnx_ || row.origin != Origin::kPattern || &row != &source_ || has_kernel(row)) return;
    for (const UsageRow& part : body_of(row, kFloat)) push_transpose(part, origin);
  }

  void apply_rules(Pattern pattern, const UsageRow& row, Origin origin) {
    const ValueType& first = argument_type(row, false, 0);
    for (const Rule* rule : rules_for(pattern)) {
      if (!rule->operators.empty() && !has_word(rule->operators, row.op)) continue;
      if (!first.is_any() && !rule->types.contains(first.element())) continue;
      // The change of layout has an optimiser of Transposes of its own.
      const bool on_loading =
          has_word(rules::kOnLoading, rule->optimizers) || rule->optimizers == rules::kTransposer;
      if ((!is_onnx_ && !on_loading) || !runtime_.has_optimizer(rule->optimizers, cpu_)) continue;
      const Origin level = has_word(rules::kOfLayout, rule->optimizers) ? Origin::kLayoutOptimizer
                                                                        : Origin::kExtendedOptimizer;
      const auto substitute = [&](std::string_view word) {
        return word == "T" ? first : word == "U" ? argument_type(row, false, 1) : ValueType::parse(word);
      };
      for (UsageRow& given : parse(rule->gives, row, substitute))
        add(std::move(given), raised(origin, level));
    }
  }

  const Runtime& runtime_;
  const Cpu cpu_;
  const bool is_onnx_;
  UsageRow source_;
  std::vector<UsageRow> derived_, tried_;
  std::vector<bool> runs_;  // For each that was tried.
};

using SharedRows = std::shared_ptr<const std::vector<UsageRow>>;

// All that a derivation depends on. Empty for a row that is too unusual to be worth remembering.
std::string key_of(const Runtime& runtime, Architectures architectures, MemberFormat format,
                   const UsageRow& row) {
  constexpr size_t kLongest = 100;
  const int numbers[] = {row.version, row.opset};
  std::string key(runtime.version());
  key.append(reinterpret_cast<const char*>(numbers), sizeof numbers);
  key += {static_cast<char>(architectures.bits), static_cast<char>(format), static_cast<char>(row.origin),
          static_cast<char>(row.pattern)};
  for (const auto& [name, types] : {std::tie(row.domain, row.inputs), std::tie(row.op, row.outputs)}) {
    (key += name) += '\0';
    for (const ValueType& type : types) {
      if (type.kind() > ValueType::Kind::kTensor) return "";
      key += static_cast<char>(type.is_absent() ? kElementTypeCount : static_cast<int>(type.element()));
    }
    key += '\x7f';
  }
  return key.size() <= kLongest ? key : "";
}

// Without the names of nodes. A fleet's members share a few thousand rows, and deriving those is most of an
// export's work, so the results are remembered.
SharedRows derive(const Runtime& runtime, Architectures architectures, MemberFormat format,
                  const UsageRow& row) {
  constexpr size_t kMostRemembered = 30'000;
  static std::mutex mutex;
  static std::unordered_map<std::string, SharedRows> remembered;
  static const SharedRows kNone = std::make_shared<std::vector<UsageRow>>();
  if (row.origin != Origin::kNode && row.origin != Origin::kPattern &&
      row.origin != Origin::kSavedOptimization)
    return kNone;
  std::string key = key_of(runtime, architectures, format, row);
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = remembered.find(key); found != remembered.end()) return found->second;
  }
  std::vector<UsageRow> rows;
  for (const Cpu cpu : cpus_of(architectures)) {
    for (UsageRow& derived : Derivation(runtime, cpu, format, row).all()) {
      if (std::ranges::find(rows, derived) == rows.end()) rows.push_back(std::move(derived));
    }
  }
  SharedRows shared = rows.empty() ? kNone : std::make_shared<std::vector<UsageRow>>(std::move(rows));
  if (key.empty()) return shared;
  const std::scoped_lock lock(mutex);
  if (remembered.size() == kMostRemembered) remembered.clear();
  return remembered[std::move(key)] = std::move(shared);
}

// All that a config would say of a row.
auto exported_part(const Runtime& runtime, const UsageRow& row) {
  std::array<uint32_t, kMostTrackedArguments> types{types_of(row, {}).bits};
  if (const Tracking* tracking = runtime.tracking_of(row.domain, row.op)) {
    for (size_t i = 0; i < tracking->arguments.size(); ++i)
      types.at(i) = types_of(row, tracking->arguments[i]).bits;
  }
  return std::tuple(row.version, types, std::string_view(row.op), std::string_view(row.domain));
}

}  // namespace

Cpus cpus_that_run(const Runtime& runtime, MemberFormat format, const UsageRow& row) {
  Cpus cpus = runtime.cpus_with_kernel(row);
  for (const Cpu cpu : kAllCpus - cpus) {
    if (Derivation(runtime, cpu, format, row).runs()) cpus |= cpu;
  }
  return cpus;
}

std::vector<UsageRow> derived_from(const Runtime& runtime, Architectures architectures, MemberFormat format,
                                   const UsageRow& row) {
  return *derive(runtime, architectures, format, row);
}

Usage as_run_by(const Runtime& runtime, Architectures architectures, Usage usage) {
  std::vector<std::pair<const UsageRow*, SharedRows>> by_source;
  for (UsageRow& row : usage.rows) {
    if (SharedRows rows = derive(runtime, architectures, usage.format, row); !rows->empty())
      by_source.emplace_back(&row, rows);
    resolve_version(runtime, usage.format, row);
  }
  std::set<decltype(exported_part(runtime, {}))> listed;
  for (const UsageRow& row : usage.rows) {
    if (!by_source.empty() && row.origin != Origin::kPattern && rank(row.origin) == 0)
      listed.insert(exported_part(runtime, row));
  }
  std::vector<UsageRow> added;
  for (int turn = 0; turn <= rank(Origin::kLayoutOptimizer); ++turn) {
    for (const auto& [source, rows] : by_source) {
      for (const UsageRow& row : *rows) {
        if (rank(row.origin) == turn && listed.insert(exported_part(runtime, row)).second)
          added.emplace_back(row).node_names = source->node_names;
      }
    }
  }
  std::erase_if(usage.rows, [](const UsageRow& row) { return row.origin == Origin::kPattern; });
  std::ranges::move(added, std::back_inserter(usage.rows));
  return usage;
}

// An architecture needs a row that it has a kernel for, and that it comes to on its own.
std::vector<NeededRow> needed_rows(const Runtime& runtime, Architectures architectures, const Usage& usage) {
  std::vector<NeededRow> needed;
  for (UsageRow& row : as_run_by(runtime, architectures, usage).rows) needed.push_back({std::move(row)});
  for (const Architecture architecture : architectures) {
    const Usage alone = as_run_by(runtime, architecture, usage);
    std::set<decltype(exported_part(runtime, {}))> listed;
    for (const UsageRow& row : alone.rows) listed.insert(exported_part(runtime, row));
    for (auto& [row, only_on] : needed) {
      const Cpus served = runtime.cpus_with_kernel(row);
      if (listed.contains(exported_part(runtime, row)) &&
          (served.empty() || !(served & cpus_of(architecture)).empty())) {
        only_on |= architecture;
      }
    }
  }
  for (NeededRow& entry : needed) {
    if (entry.only_on == architectures) entry.only_on = {};
  }
  return needed;
}

}  // namespace opkiln::ort
