#include "server/ort/config_reader.h"

#include <iconv.h>

#include <algorithm>
#include <map>

#include "server/base/error.h"
#include "server/ort/names.h"
#include "server/ort/type_json.h"
#include "server/usage/schemas.h"
#include "server/usage/text.h"
#include "support/text.h"

namespace opkiln::ort {
namespace {

constexpr size_t kMostMentions = size_t{8} << 20;  // As many as 16 MiB hold with one opset a line.
constexpr size_t kLongestName = 256;

[[noreturn]] void refuse(const std::string& cause) { throw Error(Error::Kind::kInvalid, cause); }

void require_at_most(size_t limit, size_t count, const char* what) {
  if (count > limit)
    throw Error(Error::Kind::kOverLimit,
                concat("over the limit of ", with_commas(static_cast<int64_t>(limit)), what));
}

std::string from_utf16(std::string_view text) {
  std::string result(2 * text.size(), '\0');
  char *in = const_cast<char*>(text.data()), *out = result.data();
  size_t in_left = text.size(), out_left = result.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const bool opened = reinterpret_cast<intptr_t>(converter) != -1;
  if (opened) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left != 0) refuse("its UTF-16 cannot be read; save it as UTF-8");
  result.resize(result.size() - out_left);
  return result;
}

void require_name(std::string_view name, const char* what) {
  if (is_plain_name(name) && name.size() <= kLongestName) return;
  refuse(concat("'", shown(name), "' is not the name of ", what,
                name.find_first_of(" \t") != std::string_view::npos ? "; is a comma missing?" : ""));
}

// The length of the braces that `text` starts with.
size_t braced_length(std::string_view text) {
  size_t open = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{') ++open;
    if (text[i] == '}' && --open == 0) return i + 1;
  }
  refuse("a '{' is never closed");
}

class Reader {
 public:
  explicit Reader(size_t most_rows) : most_rows_(most_rows) {}

  Usage read(std::string_view text) && {
    for (size_t start = 0; start < text.size(); ++line_) {
      const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
      std::string_view line = text.substr(start, end - start);
      start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
      // Concatenated files have a byte-order mark in the middle.
      if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
      try {
        read_line(trimmed(line.substr(0, line.find('#'))));
      } catch (const Error& error) {
        throw Error(error.kind(), concat("line ", line_, ": ", error.what()));
      }
    }
    if (usage_.all_operators && !operators_.empty()) {
      usage_.all_operators = false;
      usage_.warnings.push_back(
          concat(kAllOperatorsDirective, " has no effect in a file that lists operators"));
    }
    for (const auto& [id, versions] : operators_) add_rows(id, versions);
    return std::move(usage_);
  }

 private:
  using Versions = std::map<int, TypeLimit>;

  void require_room(size_t rows) const {
    require_at_most(most_rows_, rows, " combinations of operator, opset and types");
  }

  void read_line(std::string_view line) {
    line = line.substr(0, line.find_last_not_of(";, \t") + 1);
    if (line.empty()) return;
    const size_t first = std::min(line.find(';'), line.size());
    const std::string_view head = trimmed(line.substr(0, first));
    const std::string_view rest = line.substr(std::min(first + 1, line.size()));
    if (head.starts_with('!')) return read_directive(head, rest);
    if (first == line.size()) refuse("expected 'domain;opset;Operator,...'");

    const size_t second = std::min(rest.find(';'), rest.size());
    const std::string_view domain = head.empty() ? model::kOnnxDomain : head;
    require_name(domain, "a domain");
    read_operators(domain, read_opsets(rest.substr(0, second)),
                   rest.substr(std::min(second + 1, rest.size())));
  }

  void read_directive(std::string_view name, std::string_view rest) {
    if (name == kAllOperatorsDirective && rest.empty()) {
      usage_.all_operators = true;
    } else if (name == kGlobalTypesDirective) {
      if (usage_.global_types) refuse("the globally allowed types are given twice");
      if (has_json_)
        refuse("globally allowed types cannot stand in one file with types for single operators");
      TypeSet types;
      for (const std::string_view type : pieces(rest, ',')) types |= parse_cpp_type(type);
      if (types.empty()) refuse("the list of globally allowed types is empty");
      usage_.global_types = types;
    } else {
      const std::string known[] = {std::string(kGlobalTypesDirective), std::string(kAllOperatorsDirective)};
      refuse(concat("unknown directive '", shown(name), "'",
                    name != kAllOperatorsDirective ? suggestion(name, known) : ""));
    }
  }

  static std::set<int> read_opsets(std::string_view text) {
    std::set<int> opsets;
    for (const std::string_view number : pieces(text, ',')) {
      const int opset = parse_int(number).value_or(-1);
      if (opset < 0) refuse(concat("'", shown(number), "' is not the number of an opset"));
      opsets.insert(opset);
    }
    if (opsets.empty()) refuse("the opset is missing");
    return opsets;
  }

  void read_operators(std::string_view domain, const std::set<int>& opsets, std::string_view list) {
    while (!list.empty()) {
      const size_t end = std::min(list.find_first_of(",{"), list.size());
      const OperatorId id{std::string(domain), std::string(trimmed(list.substr(0, end)))};
      list.remove_prefix(end);
      const bool has_types = list.starts_with('{');
      if (has_types || !id.op.empty()) {
        require_name(id.op, "an operator");
        add(id, opsets, has_types ? read_types(id, list) : TypeLimit::unlimited());
      }
      if (!list.empty()) list.remove_prefix(1);
    }
  }

  // Takes the braces off the front of `list`.
  TypeLimit read_types(const OperatorId& id, std::string_view& list) try {
    if (usage_.global_types) refuse("its types cannot stand in one file with globally allowed types");
    has_json_ = true;
    const size_t length = braced_length(list);
    const TypeEntry entry = read_type_json(list.substr(0, length), tracking_of(id.domain, id.op));
    list = trimmed(list.substr(length));
    if (!list.empty() && !list.starts_with(',')) refuse("a comma is missing after its types");
    if (entry.has_untracked && room_for_warning(usage_.warnings)) {
      warn(concat("types for an argument of ", id.op, " that ONNX Runtime does not track are ignored"));
    }
    return entry.limit;
  } catch (const Error& error) {
    refuse(concat(id.op, ": ", error.what()));
  }

  void add(const OperatorId& id, const std::set<int>& opsets, const TypeLimit& limit) {
    mentions_ += opsets.size() * std::max<size_t>(limit.triples.size(), 1);
    require_at_most(kMostMentions, mentions_, " mentions of an operator in an opset");
    const auto [entry, is_new] = operators_.try_emplace(id);
    if (is_new && schemas_of(id.domain, id.op).empty() && room_for_warning(usage_.warnings))
      warn_of_unknown(id);
    entries_ -= entry->second.size();
    for (const int opset : opsets) entry->second[opset].merge(limit);
    entries_ += entry->second.size();
    require_room(entries_);
  }

  void warn_of_unknown(const OperatorId& id) {
    std::string hint = suggestion(id.domain, known_domains());
    if (newest_opset(id.domain) != 0) {
      hint = suggestion(id.op, known_operator_names());
      for (const std::string& domain : known_domains()) {
        if (!schemas_of(domain, id.op).empty()) hint = concat("; did you mean the one of ", domain, "?");
      }
    }
    warn(concat(id.op, " is no known operator of ", id.domain, ", and is kept as a custom one", hint));
  }

  void warn(const std::string& text) { usage_.warnings.push_back(concat("line ", line_, ": ", text)); }

  void add_rows(const OperatorId& id, const Versions& versions) {
    const Tracking* tracking = tracking_of(id.domain, id.op);
    for (const auto& [version, limit] : versions) {
      const UsageRow bare{.domain = id.domain, .op = id.op, .version = version, .origin = Origin::kConfig};
      for (UsageRow& row : tracking != nullptr ? limit.rows(bare, *tracking) : std::vector{bare})
        usage_.rows.push_back(std::move(row));
      require_room(usage_.rows.size());
    }
  }

  const size_t most_rows_;
  Usage usage_{.format = MemberFormat::kConfig};
  std::map<OperatorId, Versions> operators_;
  size_t line_ = 1, mentions_ = 0, entries_ = 0;
  bool has_json_ = false;
};

}  // namespace

Usage read_config(std::string_view text, size_t most_rows) {
  return is_utf16(text) ? Reader(most_rows).read(from_utf16(text)) : Reader(most_rows).read(text);
}

}  // namespace opkiln::ort
