#include <algorithm>

#include "server/base/error.h"
#include "server/ort/members.h"
#include "server/ort/names.h"
#include "server/ort/runtime.h"
#include "server/ort/tracked.h"
#include "server/usage/text.h"

namespace opkiln {
namespace {

// One row for each type, or one for all of them where they go to different arguments.
std::vector<UsageRow> typed_rows(const ort::OperatorId& id, const std::vector<std::string_view>& names) {
  const UsageRow bare{.domain = id.domain, .op = id.op, .origin = Origin::kPin};
  if (names.empty()) return {bare};
  const ort::Tracking* tracking = ort::tracking_of(id.domain, id.op);
  const auto arguments = tracking != nullptr ? tracking->arguments : std::vector<ort::Argument>{{}};
  if (arguments.size() > 1 && names.size() > arguments.size()) {
    throw Error(Error::Kind::kInvalid,
                concat(id.op, " takes at most ", arguments.size(), " types, one for each argument"));
  }
  std::vector<UsageRow> rows(arguments.size() > 1 ? 1 : names.size(), bare);
  for (size_t i = 0; i < names.size(); ++i) {
    ort::set_type(rows[i % rows.size()], arguments[i % arguments.size()], ort::parse_type(names[i]));
  }
  return rows;
}

}  // namespace

Usage pin_usage(std::string_view text) {
  // A domain has a dot in it, which no operator has.
  size_t colon = text.find(':');
  if (colon != std::string_view::npos && text.find('.') < colon) colon = text.find(':', colon + 1);
  const ort::OperatorId id = ort::parse_operator(text.substr(0, colon));
  const std::vector<UsageRow> rows =
      typed_rows(id, pieces(colon != std::string_view::npos ? text.substr(colon + 1) : "", ','));

  std::vector<int> all, run;
  for (const Schema& schema : schemas_of(id.domain, id.op)) {
    all.push_back(schema.since_version);
    const auto serves = [&](const ort::Runtime& runtime) {
      return runtime.serving_range(id.domain, id.op, schema.since_version).has_value();
    };
    if (std::ranges::any_of(ort::Runtime::all(), serves)) run.push_back(schema.since_version);
  }
  Usage usage{.format = MemberFormat::kPin};
  for (const int version : run.empty() ? all : run) {
    for (const UsageRow& row : rows) usage.rows.emplace_back(row).version = version;
  }
  return usage;
}

}  // namespace opkiln
