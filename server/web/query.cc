#include "server/web/query.h"

#include <algorithm>
#include <charconv>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln::web {
namespace {

template <class Value>
Value choose(std::string_view name, const std::string& word, const std::map<std::string, Value>& choices) {
  if (const auto found = choices.find(word); found != choices.end()) return found->second;
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  refuse(Error::Kind::kInvalid, "'{}' is no value of {}; known: {}", printable(word), name,
         join(words, ", "));
}

v1::OrtOptimization optimization_of(const Query& query) {
  const std::string level = query.text("ort-optimization");
  if (level.empty()) return v1::ORT_OPTIMIZATION_UNSPECIFIED;
  return choose<v1::OrtOptimization>("ort-optimization", level,
                                     {{"none", v1::ORT_OPTIMIZATION_NONE},
                                      {"extended", v1::ORT_OPTIMIZATION_EXTENDED},
                                      {"all", v1::ORT_OPTIMIZATION_ALL}});
}

}  // namespace

void refuse_unknown_parameters(const Parameters& parameters, Names known) {
  for (const auto& [name, value] : parameters) {
    if (std::find(known.begin(), known.end(), name) != known.end()) continue;
    refuse(Error::Kind::kInvalid, "unknown parameter '{}'; this URL takes {}", printable(name),
           std::empty(known) ? "none" : join(known, ", "));
  }
}

std::string Query::text(const std::string& name) const {
  if (parameters_.count(name) > 1) refuse(Error::Kind::kInvalid, "the parameter {} is given twice", name);
  const auto found = parameters_.find(name);
  return found == parameters_.end() ? "" : found->second;
}

std::string Query::required(const std::string& name) const {
  std::string value = text(name);
  if (value.empty()) refuse(Error::Kind::kInvalid, "the parameter {} is missing", name);
  return value;
}

std::vector<std::string> Query::list(const std::string& name) const {
  std::vector<std::string> items;
  for (auto [at, end] = parameters_.equal_range(name); at != end; ++at) {
    for (std::string& item : split(at->second, ',')) items.push_back(std::move(item));
  }
  return items;
}

bool Query::flag(const std::string& name) const {
  if (!parameters_.contains(name)) return false;
  const std::string value = text(name);
  return value.empty() ||
         choose<bool>(name, value, {{"0", false}, {"1", true}, {"false", false}, {"true", true}});
}

uint32_t Query::count(const std::string& name) const {
  const std::string value = text(name);
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (!value.empty() && (error != std::errc() || *end != '\0')) {
    refuse(Error::Kind::kInvalid, "{} must be a count, not '{}'", name, printable(value));
  }
  return number;
}

v1::ExportOptions export_options(const Parameters& parameters) {
  const Query query(
      parameters, {"ort-version", "ort-optimization", "stock", "global-types", "no-types", "architectures"});
  v1::ExportOptions options;
  options.set_stock(query.flag("stock"));
  options.set_no_types(query.flag("no-types"));
  append(options.mutable_global_types(), query.list("global-types"));
  append(options.mutable_architectures(), query.list("architectures"));
  options.set_ort_version(query.text("ort-version"));
  options.set_ort_optimization(optimization_of(query));
  return options;
}

v1::UpgradeRequest upgrade_request(const Parameters& parameters) {
  const Query query(parameters, {"from", "to", "ort-optimization"});
  v1::UpgradeRequest request;
  request.set_before(query.text("from"));
  request.set_after(query.text("to"));
  request.set_ort_optimization(optimization_of(query));
  return request;
}

v1::UsageRequest usage_request(const Parameters& parameters) {
  using Request = v1::UsageRequest;
  const Query query(parameters, {"by", "domain", "op", "type"});
  Request request;
  request.set_domain(query.text("domain"));
  request.set_op(query.text("op"));
  request.set_type(query.text("type"));
  for (const std::string& group : query.list("by")) {
    request.add_group_by(choose<Request::Grouping>("by", group,
                                                   {{"operator", Request::GROUPING_OPERATOR},
                                                    {"type", Request::GROUPING_TYPE},
                                                    {"product", Request::GROUPING_PRODUCT},
                                                    {"model", Request::GROUPING_MODEL}}));
  }
  return request;
}

}  // namespace opkiln::web
