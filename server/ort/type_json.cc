#include "server/ort/type_json.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "server/base/error.h"
#include "server/ort/names.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

using nlohmann::json;

[[noreturn]] void refuse(const std::string& cause) { throw Error(Error::Kind::kInvalid, cause); }

std::vector<ElementType> read_names(const json& list) {
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_string))
    refuse(R"(expected a list such as ["float"])");
  if (list.empty()) refuse("a list of types is empty; leave it out to keep all types");
  std::vector<ElementType> types;
  for (const json& name : list) types.push_back(parse_cpp_type(trimmed(name.get_ref<const std::string&>())));
  return types;
}

// A config gives OneHot's types as (indices, values, depth), which are inputs 0, 2 and 1.
void read_triples(const json& list, const Tracking* tracking, TypeEntry& entry) {
  if (!list.is_array() || list.empty()) refuse(R"("custom" needs a list of triples of types)");
  if (tracking == nullptr || !tracking->by_triples()) {
    entry.has_untracked = true;
    return;
  }
  entry.limit.types = {};
  for (const json& item : list) {
    const std::vector<ElementType> types = read_names(item);
    if (types.size() != 3) refuse(R"("custom" needs a list of triples of types)");
    entry.limit.triples.insert({types[0], types[2], types[1]});
  }
}

void read_side(bool output, const json& lists, const Tracking* tracking, TypeEntry& entry) {
  if (!lists.is_object()) refuse(R"(expected lists by argument, such as {"0": ["float"]})");
  for (const auto& [key, list] : lists.items()) {
    const int index = parse_int(trimmed(key)).value_or(-1);
    if (index < 0) refuse(concat("'", shown(key), "' is not the number of an argument"));
    TypeSet types;
    for (const ElementType type : read_names(list)) types |= type;
    std::span<const Argument> tracked;
    if (tracking != nullptr && !tracking->by_triples()) tracked = tracking->arguments;
    if (const auto found = std::ranges::find(tracked, Argument{output, index}); found != tracked.end()) {
      entry.limit.types[found - tracked.begin()] = types;
    } else {
      entry.has_untracked = true;
    }
  }
}

template <class Names>
std::string quoted_list(const Names& names) {
  return concat("[\"", join(names, "\", \""), "\"]");
}

}  // namespace

TypeEntry read_type_json(std::string_view text, const Tracking* tracking) {
  // A key that came twice would silently lose its first list.
  size_t keys = 0;
  const auto watch = [&keys](int depth, json::parse_event_t event, const json&) {
    if (depth > 3) refuse("its types are nested too deeply");
    if (event == json::parse_event_t::key) ++keys;
    return true;
  };
  const json parts = json::parse(text, watch, false);
  if (parts.is_discarded()) refuse(R"(its types are not valid JSON such as {"inputs": {"0": ["float"]}})");

  TypeEntry entry;
  size_t lists = 0, distinct_keys = parts.size();
  for (const auto& [key, part] : parts.items()) {
    if (key == "custom") {
      read_triples(part, tracking, entry);
    } else if (key == "inputs" || key == "outputs") {
      read_side(key == "outputs", part, tracking, entry);
      distinct_keys += part.size();
    } else {
      refuse(concat("unknown key '", shown(key), R"('; the keys are "inputs", "outputs" and "custom")"));
    }
    lists += part.size();
  }
  if (lists == 0) refuse("its braces list no types; leave them out to keep all types");
  if (keys != distinct_keys) refuse("a key comes twice in its types");
  return entry;
}

std::string write_type_json(const TypeLimit& limit, const Tracking& tracking) {
  if (tracking.by_triples()) {
    if (!limit.lists_triples()) return "";
    std::set<std::array<std::string_view, 3>> sorted;
    for (const auto& [indices, depth, values] : limit.triples)
      sorted.insert({cpp_name(indices), cpp_name(values), cpp_name(depth)});
    std::vector<std::string> lists;
    lists.reserve(sorted.size());
    for (const auto& names : sorted) lists.push_back(quoted_list(names));
    return concat(R"({"custom": [)", joined(lists), "]}");
  }
  std::vector<std::string> sides;
  for (const bool output : {false, true}) {
    std::vector<std::string> lists;
    for (size_t position = 0; position < tracking.arguments.size(); ++position) {
      const Argument argument = tracking.arguments[position];
      if (argument.output != output || !limit.lists(position)) continue;
      lists.push_back(concat("\"", argument.index, "\": ", quoted_list(cpp_names(limit.types[position]))));
    }
    if (!lists.empty())
      sides.push_back(concat(output ? R"("outputs": {)" : R"("inputs": {)", joined(lists), "}"));
  }
  return sides.empty() ? "" : concat("{", joined(sides), "}");
}

}  // namespace opkiln::ort
