#include "server/fleet/stored_usage.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "server/libraries/selection.h"
#include "support/text.h"

namespace opkiln {
namespace {

using storage::Database;

// What the model's own record says.
Usage header_of(const storage::ModelRecord& record) {
  Usage usage{.format = static_cast<MemberFormat>(record.format),
              .all_operators = record.all_operators,
              .warnings = record.warnings,
              .ir_version = record.ir_version,
              .extras = ExtraSet::from_bits(record.extras),
              .largest_tensor = record.largest_tensor};
  if (record.global_types >= 0) usage.global_types = TypeSet::from_bits(record.global_types);
  if (record.onnx_opset != 0) usage.opsets.emplace(model::kOnnxDomain, record.onnx_opset);
  if (record.ml_opset != 0) usage.opsets.emplace(kMlDomain, record.ml_opset);
  return usage;
}

int opset_of(const Usage& usage, std::string_view domain) {
  const auto imported = usage.opsets.find(domain);
  return imported == usage.opsets.end() ? 0 : imported->second;
}

std::vector<ValueType> parse_types(const storage::Lines& texts) {
  std::vector<ValueType> types;
  types.reserve(texts.size());
  for (const std::string& text : texts) types.push_back(ValueType::parse(text));
  return types;
}

void add_rows(Usage& usage, storage::UsageRecord record) {
  storage::Signature& s = record.signature;
  usage.rows.push_back({std::move(s.domain), std::move(s.op), static_cast<int>(s.versions.at(0)),
                        parse_types(s.inputs), parse_types(s.outputs), FeatureSet::from_bits(s.features),
                        static_cast<Origin>(s.origin), record.nodes, std::move(record.node_names), s.opset,
                        static_cast<Pattern>(s.pattern), std::move(s.attributes)});
  for (const int64_t version : std::span(s.versions).subspan(1))
    usage.rows.emplace_back(UsageRow(usage.rows.back())).version = static_cast<int>(version);
}

// A line of a config names each of its operators in each of its opsets, which would take far more rows than
// the text has bytes.
std::vector<storage::NewUsage> with_versions_folded(std::vector<storage::NewUsage> records) {
  std::vector<storage::NewUsage> folded;
  std::map<storage::Signature, size_t> places;  // By all but the versions.
  for (storage::NewUsage& row : records) {
    const int64_t version = std::exchange(row.record.signature.versions, {}).front();
    const auto [place, is_new] = places.try_emplace(row.record.signature, folded.size());
    if (is_new) folded.push_back(std::move(row));
    folded[place->second].record.signature.versions.push_back(version);
  }
  return folded;
}

std::vector<storage::NewUsage> records_of(const Usage& usage) {
  std::vector<storage::NewUsage> records;
  for (const UsageRow& row : usage.rows) {
    storage::Signature signature{row.domain,
                                 row.op,
                                 {row.version},
                                 texts(row.inputs),
                                 texts(row.outputs),
                                 row.opset,
                                 static_cast<int>(row.pattern),
                                 row.features.bits,
                                 static_cast<int>(row.origin),
                                 row.attributes};
    records.push_back({{std::move(signature), row.nodes, row.node_names},
                       is_stated(row.origin),
                       is_stated(row.origin) ? types_in(row) : storage::Lines()});
  }
  return usage.format == MemberFormat::kConfig ? with_versions_folded(std::move(records)) : records;
}

void make_printable(std::vector<std::string>& texts) {
  for (std::string& text : texts) text = printable(text);
}

}  // namespace

Usage analyze_file(std::string_view name, std::string_view content, const Allowance& allowance) {
  Usage usage = analyze(name, content, allowance);
  make_printable(usage.warnings);
  for (Demand& demand : usage.demands) {
    demand.what = printable(demand.what);
    make_printable(demand.node_names);
  }
  for (UsageRow& row : usage.rows) {
    row.domain = printable(row.domain);
    row.op = printable(row.op);
    make_printable(row.node_names);
    make_printable(row.attributes);
  }
  return usage;
}

bool is_stated(Origin origin) {
  return origin == Origin::kNode || origin == Origin::kSavedOptimization || origin == Origin::kConfig ||
         origin == Origin::kPin;
}

std::vector<std::string> types_in(const UsageRow& row) {
  std::set<std::string> types;
  for (const auto* arguments : {&row.inputs, &row.outputs}) {
    for (const ValueType& type : *arguments) {
      // Outside a node, "*" merely fills the arguments ahead of those that are limited.
      if (type == kAbsentType || (type == kAnyType && row.origin != Origin::kNode)) continue;
      types.insert(type.text());
      for (const ElementType element : type.elements()) types.emplace(name_of(element));
    }
  }
  if (types.empty()) types.insert(kAnyType.text());
  return {types.begin(), types.end()};
}

bool is_obstacle(const Usage& usage, const CustomOps& custom) {
  static const Selection everything = select_all();
  const MemberUsage member{.usage = usage};
  return !misses(everything, {&member, 1}, custom).empty();
}

storage::NewModel to_stored(const std::string& digest, uint64_t size, const Usage& usage) {
  storage::NewModel model{{.digest = digest,
                           .size = static_cast<int64_t>(size),
                           .analyzer = analyzer_stamp(),
                           .format = static_cast<int>(usage.format),
                           .ships = usage.format == MemberFormat::kOnnx || usage.format == MemberFormat::kOrt,
                           .global_types = usage.global_types ? int64_t{usage.global_types->bits} : -1,
                           .all_operators = usage.all_operators,
                           .warnings = usage.warnings,
                           .whole_digest = usage.whole_digest,
                           .whole_size = static_cast<int64_t>(usage.whole_size),
                           .ir_version = usage.ir_version,
                           .onnx_opset = opset_of(usage, model::kOnnxDomain),
                           .ml_opset = opset_of(usage, kMlDomain),
                           .extras = usage.extras.bits,
                           .largest_tensor = usage.largest_tensor,
                           .is_obstacle = is_obstacle(usage)},
                          records_of(usage)};
  for (const Demand& d : usage.demands) {
    model.demands.push_back(
        {static_cast<int>(d.kind), d.domain, d.op, d.version, d.what, d.revision, d.node_names});
  }
  for (const Port& port : usage.interface) {
    model.ports.push_back({static_cast<int>(port.role), port.name, port.type.text(), port.shape.has_value(),
                           port.shape.value_or(storage::Numbers())});
  }
  for (const ExternalFile& file : usage.external_files)
    model.locations.push_back({file.location, static_cast<int64_t>(file.least_size)});
  return model;
}

storage::Id store_usage(Database& db, const std::string& digest, uint64_t size, const Usage& usage) {
  return put_model(db, to_stored(digest, size, usage));
}

std::vector<Port> load_interface(Database& db, const storage::ModelRecord& model) {
  std::vector<Port> ports;
  for (storage::PortRecord& port : model_ports(db, model.id)) {
    ports.push_back({static_cast<Port::Role>(port.role), std::move(port.name), ValueType::parse(port.type),
                     port.has_shape ? std::optional(std::move(port.shape)) : std::nullopt});
  }
  return ports;
}

std::vector<ExternalFile> load_external_files(Database& db, const storage::ModelRecord& model) {
  std::vector<ExternalFile> files;
  for (storage::LocationRecord& file : model_locations(db, model.id))
    files.push_back({std::move(file.location), static_cast<uint64_t>(file.least_size)});
  return files;
}

Usage usage_from(const storage::ModelRecord& model, std::vector<storage::UsageRecord> rows) {
  Usage usage = header_of(model);
  usage.rows.reserve(rows.size());
  for (storage::UsageRecord& record : rows) add_rows(usage, std::move(record));
  return usage;
}

Usage load_usage(Database& db, const storage::ModelRecord& model) {
  Usage usage = usage_from(model, model_usage(db, model.id));
  for (storage::DemandRecord& d : model_demands(db, model.id)) {
    usage.demands.push_back({static_cast<Demand::Kind>(d.kind), std::move(d.domain), std::move(d.op),
                             d.version, std::move(d.what), d.revision, std::move(d.node_names)});
  }
  usage.external_files = load_external_files(db, model);
  return usage;
}

std::vector<MemberUsage> load_members(Database& db, const std::vector<storage::ProductRecord>& products) {
  std::vector<MemberUsage> members;
  for (const storage::ProductRecord& product : products)
    std::ranges::move(load_members(db, product.name, list_members(db, product.id)),
                      std::back_inserter(members));
  return members;
}

std::vector<MemberUsage> load_members(Database& db, const std::string& product,
                                      const std::vector<storage::MemberRecord>& records) {
  std::vector<MemberUsage> members;
  members.reserve(records.size());
  for (const storage::MemberRecord& record : records)
    members.push_back({product, record.name, record.model.shown_digest(), load_usage(db, record.model)});
  return members;
}

std::vector<MemberUsage> load_operators(Database& db, const std::vector<storage::ProductRecord>& products,
                                        const std::set<std::string>& operators) {
  std::vector<MemberUsage> members;
  for (const storage::ProductRecord& product : products) {
    std::map<std::string, std::vector<storage::UsageRecord>> rows;  // By member.
    for (const std::string& op : operators) {
      for (storage::MemberRow& row : operator_usage(db, product.id, op))
        rows[std::move(row.member)].push_back(std::move(row.record));
    }
    if (rows.empty()) continue;
    for (const storage::MemberRecord& member : list_members(db, product.id)) {
      if (const auto own = rows.find(member.name); own != rows.end()) {
        members.push_back({product.name, member.name, member.model.shown_digest(),
                           usage_from(member.model, std::move(own->second))});
      }
    }
  }
  return members;
}

}  // namespace opkiln
