#include "server/fleet/stored_usage.h"

#include <algorithm>
#include <array>
#include <set>

#include "opkiln/v1/members.pb.h"
#include "server/base/messages.h"
#include "server/usage/analyze.h"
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

std::vector<UsageRow> load_rows(Database& db, storage::Id model) {
  std::vector<UsageRow> rows;
  for (storage::UsageRecord& record : model_usage(db, model)) rows.push_back(row_from(std::move(record)));
  return rows;
}

void make_printable(std::vector<std::string>& texts) {
  for (std::string& text : texts) text = printable(text);
}

}  // namespace

Usage analyze_file(std::string_view name, std::string_view content) {
  Usage usage = analyze(name, content);
  make_printable(usage.warnings);
  for (UsageRow& row : usage.rows) {
    row.domain = printable(row.domain);
    row.op = printable(row.op);
    for (auto* texts : {&row.inputs, &row.outputs, &row.node_names}) make_printable(*texts);
  }
  return usage;
}

bool is_stated(Origin origin) {
  return origin != Origin::kExpansion && origin != Origin::kExtendedOptimizer &&
         origin != Origin::kLayoutOptimizer;
}

std::vector<std::string> types_in(const UsageRow& row) {
  std::set<std::string> types;
  for (const auto* arguments : {&row.inputs, &row.outputs}) {
    for (std::string type : *arguments) {
      // Outside a node, "*" merely fills the arguments ahead of those that are limited.
      if (type == kAbsentType || (type == kAnyType && row.origin != Origin::kNode)) continue;
      types.insert(type);
      std::replace_if(
          type.begin(), type.end(), [](char c) { return c == '(' || c == ')'; }, ',');
      for (const std::string& word : split(type, ',')) {
        if (element_type_named(word) != kUndefined) types.insert(word);
      }
    }
  }
  if (types.empty()) types.emplace(kAnyType);
  return {types.begin(), types.end()};
}

UsageRow row_from(storage::UsageRecord record) {
  return {std::move(record.domain),
          std::move(record.op),
          record.version,
          std::move(record.inputs),
          std::move(record.outputs),
          FeatureSet::from_bits(record.features),
          static_cast<Origin>(record.origin),
          record.nodes,
          std::move(record.node_names)};
}

storage::Id store_usage(Database& db, const std::string& digest, uint64_t size, const Usage& usage) {
  std::vector<storage::NewUsage> rows;
  rows.reserve(usage.rows.size());
  for (const UsageRow& row : usage.rows) {
    rows.push_back({{row.domain, row.op, row.version, row.inputs, row.outputs, row.features.bits,
                     static_cast<int>(row.origin), row.nodes, row.node_names},
                    is_stated(row.origin),
                    types_in(row)});
  }
  const storage::ModelRecord model{
      .digest = digest,
      .size = static_cast<int64_t>(size),
      .analyzer = kAnalyzerVersion,
      .format = static_cast<int>(usage.format),
      .global_types = usage.global_types ? int64_t{usage.global_types->bits} : -1,
      .all_operators = usage.all_operators,
      .warnings = usage.warnings};
  return put_model(db, model, rows);
}

Usage load_usage(Database& db, const storage::ModelRecord& model) {
  Usage usage = outline_of(model);
  usage.rows = load_rows(db, model.id);
  return usage;
}

std::vector<MemberUsage> load_members(Database& db, const std::vector<storage::ProductRecord>& products) {
  std::vector<MemberUsage> members;
  for (const storage::ProductRecord& product : products) {
    for (const storage::MemberRecord& record : list_members(db, product.id)) {
      members.push_back({product.name, record.name, record.digest, outline_of(record)});
      members.back().usage.rows = load_rows(db, record.model);
    }
  }
  return members;
}

std::vector<MemberUsage> load_condensed(Database& db, const std::vector<storage::ProductRecord>& products) {
  storage::Ids ids;
  for (const storage::ProductRecord& product : products) ids.push_back(product.id);
  std::vector<storage::MemberRow> rows = distinct_usage(db, ids);

  // Both lists are in order of product and member.
  std::vector<MemberUsage> members;
  auto row = rows.begin();
  for (size_t index = 0; index < products.size(); ++index) {
    for (storage::MemberRecord& record : list_members(db, ids[index])) {
      Usage usage = outline_of(record);
      for (; row != rows.end() && row->product == index && row->member == record.name; ++row) {
        usage.rows.push_back(row_from(std::move(row->record)));
      }
      members.push_back(
          {products[index].name, std::move(record.name), std::move(record.digest), std::move(usage)});
    }
  }
  return members;
}

v1::Member describe_member(const storage::MemberRecord& record) {
  constexpr std::array kFormatNames{"onnx", "ort", "config", "pin"};
  v1::Member member;
  member.set_name(record.name);
  member.set_digest(record.digest);
  member.set_size(record.size);
  member.set_format(kFormatNames.at(record.format));
  append(member.mutable_warnings(), record.warnings);
  return member;
}

}  // namespace opkiln
