#include "server/fleet/stored_usage.h"

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "opkiln/v1/members.pb.h"
#include "server/base/messages.h"
#include "support/text.h"

namespace opkiln {
namespace {

using storage::Database;

// All but the rows, from a ModelRecord or a MemberRecord.
template <class Record>
Usage outline_of(const Record& record) {
  Usage usage{.format = static_cast<MemberFormat>(record.format),
              .all_operators = record.all_operators,
              .warnings = record.warnings};
  if (record.global_types >= 0) usage.global_types = TypeSet::from_bits(record.global_types);
  return usage;
}

// What a file says of itself is stored as rows without an operator, with these numbers for origins.
constexpr int kIrVersion = 100, kImportedOpset = 101, kDemand = 102, kExtras = 103;
// A config's rows that differ only in their versions are stored as one, with a last output that lists those.
constexpr int kConfigRows = 104;
// A signature's `features` also hold its pattern and its opset.
constexpr int kPatternShift = 24, kOpsetShift = 32;

std::vector<ValueType> parse_types(const storage::Lines& texts) {
  std::vector<ValueType> types;
  types.reserve(texts.size());
  for (const std::string& text : texts) types.push_back(ValueType::parse(text));
  return types;
}

// Its operator is stored with its phrase, so that no query for that operator finds it.
storage::UsageRecord record_of(const Demand& demand) {
  return {.domain = demand.domain,
          .version = demand.version,
          .inputs = {demand.op, demand.what},
          .features = demand.revision << CHAR_BIT | static_cast<int>(demand.kind),
          .origin = kDemand,
          .node_names = demand.node_names};
}

Demand demand_from(storage::UsageRecord record) {
  return {static_cast<Demand::Kind>(record.features & UINT8_MAX),
          std::move(record.domain),
          record.inputs.at(0),
          record.version,
          record.inputs.at(1),
          static_cast<int>(record.features >> CHAR_BIT),
          std::move(record.node_names)};
}

void add_record(Usage& usage, storage::UsageRecord record) {
  if (record.origin == kIrVersion) {
    usage.ir_version = record.version;
  } else if (record.origin == kImportedOpset) {
    usage.opsets[record.domain] = record.version;
  } else if (record.origin == kDemand) {
    usage.demands.push_back(demand_from(std::move(record)));
  } else if (record.origin == kExtras) {
    usage.extras |= ExtraSet::from_bits(record.features);
  } else if (record.origin == kConfigRows) {
    const std::vector<std::string> versions = split(record.outputs.back(), ',');
    record.outputs.pop_back();
    record.origin = static_cast<int>(Origin::kConfig);
    for (const std::string& version : versions) {
      record.version = std::stoi(version);
      add_record(usage, record);
    }
  } else {
    usage.rows.push_back({std::move(record.domain), std::move(record.op), record.version,
                          parse_types(record.inputs), parse_types(record.outputs),
                          FeatureSet::from_bits(record.features) & kAllFeatures,
                          static_cast<Origin>(record.origin), record.nodes, std::move(record.node_names),
                          static_cast<int>(record.features >> kOpsetShift),
                          static_cast<Pattern>(record.features >> kPatternShift & UINT8_MAX)});
  }
}

// A line of a config names each of its operators in each of its opsets, which would take far more rows than
// the text has bytes.
std::vector<storage::NewUsage> with_versions_folded(std::vector<storage::NewUsage> records) {
  std::vector<storage::NewUsage> folded;
  std::map<std::tuple<std::string, std::string, storage::Lines, storage::Lines>, size_t> places;
  for (storage::NewUsage& row : records) {
    const storage::UsageRecord& r = row.record;
    const auto [place, is_new] = places.try_emplace({r.domain, r.op, r.inputs, r.outputs}, folded.size());
    if (is_new) {
      folded.push_back(std::move(row));
      continue;
    }
    storage::UsageRecord& first = folded[place->second].record;
    if (std::exchange(first.origin, kConfigRows) != kConfigRows)
      first.outputs.push_back(std::to_string(first.version));
    first.outputs.back() += ',' + std::to_string(r.version);
  }
  return folded;
}

std::vector<storage::NewUsage> records_of(const Usage& usage) {
  std::vector<storage::NewUsage> records;
  for (const UsageRow& row : usage.rows) {
    const int64_t features = row.features.bits | static_cast<int64_t>(row.pattern) << kPatternShift |
                             int64_t{row.opset} << kOpsetShift;
    records.push_back({{row.domain, row.op, row.version, texts(row.inputs), texts(row.outputs), features,
                        static_cast<int>(row.origin), row.nodes, row.node_names},
                       is_stated(row.origin),
                       is_stated(row.origin) ? types_in(row) : storage::Lines()});
  }
  if (usage.format == MemberFormat::kConfig) return with_versions_folded(std::move(records));
  if (usage.ir_version != 0)
    records.push_back(
        {{.domain = std::string(model::kOnnxDomain), .version = usage.ir_version, .origin = kIrVersion},
         false});
  for (const auto& [domain, opset] : usage.opsets)
    records.push_back({{.domain = domain, .version = opset, .origin = kImportedOpset}, false});
  for (const Demand& demand : usage.demands) records.push_back({record_of(demand), false});
  if (!usage.extras.empty()) records.push_back({{.features = usage.extras.bits, .origin = kExtras}, false});
  return records;
}

template <class Record>
Usage whole(Database& db, const Record& record, storage::Id model) {
  Usage usage = outline_of(record);
  for (storage::UsageRecord& row : model_usage(db, model)) add_record(usage, std::move(row));
  return usage;
}

storage::Ids product_ids(const std::vector<storage::ProductRecord>& products) {
  storage::Ids ids;
  for (const storage::ProductRecord& product : products) ids.push_back(product.id);
  return ids;
}

// All members, each with those of the rows that are its own. The rows are in order of product and member.
std::vector<MemberUsage> with_rows(Database& db, const std::vector<storage::ProductRecord>& products,
                                   std::vector<storage::MemberRow> rows) {
  std::vector<std::vector<storage::MemberRecord>> records;
  records.reserve(products.size());
  size_t count = 0;
  for (const storage::ProductRecord& product : products)
    count += records.emplace_back(list_members(db, product.id)).size();
  std::vector<MemberUsage> members;
  members.reserve(count);
  auto row = rows.begin();
  for (size_t index = 0; index < products.size(); ++index) {
    for (storage::MemberRecord& record : records[index]) {
      Usage usage = outline_of(record);
      for (; row != rows.end() && row->product == index && row->member == record.name; ++row)
        add_record(usage, std::move(row->record));
      members.push_back(
          {products[index].name, std::move(record.name), record.shown_digest(), std::move(usage)});
    }
  }
  return members;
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
  }
  return usage;
}

bool is_stated(Origin origin) {
  return origin != Origin::kExpansion && origin != Origin::kExtendedOptimizer &&
         origin != Origin::kLayoutOptimizer && origin != Origin::kPattern;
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

storage::NewModel to_stored(const std::string& digest, uint64_t size, const Usage& usage) {
  const storage::ModelRecord model{
      .digest = digest,
      .size = static_cast<int64_t>(size),
      .analyzer = analyzer_stamp(),
      .format = static_cast<int>(usage.format),
      .global_types = usage.global_types ? int64_t{usage.global_types->bits} : -1,
      .all_operators = usage.all_operators,
      .warnings = usage.warnings,
      .whole_digest = usage.whole_digest,
      .whole_size = static_cast<int64_t>(usage.whole_size)};
  return {model, records_of(usage)};
}

storage::Id store_usage(Database& db, const std::string& digest, uint64_t size, const Usage& usage) {
  return put_model(db, to_stored(digest, size, usage));
}

Usage load_usage(Database& db, const storage::ModelRecord& model) { return whole(db, model, model.id); }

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
    members.push_back({product, record.name, record.shown_digest(), whole(db, record, record.model)});
  return members;
}

std::vector<MemberUsage> load_condensed(Database& db, const std::vector<storage::ProductRecord>& products) {
  return with_rows(db, products, distinct_usage(db, product_ids(products)));
}

std::vector<MemberUsage> load_operators(Database& db, const std::vector<storage::ProductRecord>& products,
                                        const std::set<std::string>& operators) {
  const storage::Ids ids = product_ids(products);
  std::vector<storage::MemberRow> rows = operator_usage(db, ids, "", "");
  for (const std::string& op : operators)
    std::ranges::move(operator_usage(db, ids, "", op), std::back_inserter(rows));
  std::ranges::stable_sort(rows, {},
                           [](const storage::MemberRow& row) { return std::tie(row.product, row.member); });
  return with_rows(db, products, std::move(rows));
}

v1::Member describe_member(const storage::MemberRecord& record) {
  constexpr std::array kFormatNames{"onnx", "ort", "config", "pin"};
  v1::Member member;
  member.set_name(record.name);
  member.set_digest(record.shown_digest());
  member.set_without_weights(!record.whole_digest.empty());
  member.set_size(member.without_weights() ? record.whole_size : record.size);
  member.set_format(kFormatNames.at(record.format));
  append(member.mutable_warnings(), record.warnings);
  return member;
}

}  // namespace opkiln
