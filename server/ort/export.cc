#include "server/ort/export.h"

#include <algorithm>
#include <utility>

#include "server/base/error.h"
#include "server/ort/config_reader.h"
#include "server/ort/plan.h"
#include "server/ort/type_json.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

constexpr size_t kCommentWidth = 100;
constexpr std::string_view kBeginMarker = "@@insertion_point_begin(allowed_types)@@";
constexpr std::string_view kEndMarker = "@@insertion_point_end(allowed_types)@@";

// ONNX Runtime's tools read files in the locale's encoding, so a comment is ASCII. It also must not end its
// line, continue it with a backslash or a trigraph, or hold a marker.
std::string escaped(std::string_view text) {
  std::string result;
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned char byte = text[i];
    const bool is_doubled = (byte == '@' || byte == '?') && i > 0 && text[i - 1] == text[i];
    if (byte >= ' ' && byte <= '~' && byte != '\\' && !is_doubled) continue;
    result += text.substr(copied, i - copied);
    result += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    copied = i + 1;
  }
  return result += text.substr(copied);
}

std::string leading_comment(std::string_view sign, const Plan& plan, const Runtime& runtime,
                            const Citations& members) {
  std::string text = concat(sign, " Written by opkiln for ONNX Runtime ", runtime.version(), " from",
                            members.empty() ? " no members.\n" : ":\n");
  members.write(sign, text);
  for (const Plan::Addition& addition : plan.additions) {
    text += concat(sign, " Listed or widened because ", addition.reason, ":\n");
    std::string line;
    for (const std::string& op : addition.operators) {
      if (!line.empty() && line.size() + op.size() > kCommentWidth)
        text += concat(sign, "  ", std::exchange(line, ""), "\n");
      line += " " + escaped(op);
    }
    text += concat(sign, "  ", line, "\n");
  }
  return text;
}

}  // namespace

Citations::Citations(std::span<const MemberUsage> members) {
  for (const MemberUsage& member : members) add(member.product, member.name, member.digest);
}

void Citations::add(std::string_view product, std::string_view name, std::string_view digest) {
  if (!product.empty()) (lines_ += escaped(product)) += '/';
  lines_ += escaped(name);
  if (!digest.empty()) (lines_ += "  ") += digest;
  lines_ += '\n';
}

void Citations::write(std::string_view sign, std::string& text) const {
  constexpr std::string_view kIndent = "   ";
  std::vector<std::string_view> lines = pieces(lines_, '\n');
  if (!std::ranges::is_sorted(lines)) std::ranges::stable_sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  text.reserve(text.size() + lines_.size() + lines.size() * (sign.size() + kIndent.size()));
  for (const std::string_view line : lines) text.append(sign).append(kIndent).append(line) += '\n';
}

std::shared_ptr<const Plan> plan_export(std::span<const MemberUsage> members, const ExportOptions& options) {
  return std::make_shared<Plan>(make_plan(prepare(members, options), options));
}

Export export_config(std::span<const MemberUsage> members, const ExportOptions& options) {
  return write_config(*plan_export(members, options), *options.runtime, Citations(members));
}

Export export_header(std::span<const MemberUsage> members, const ExportOptions& options) {
  return write_header(*plan_export(members, options), *options.runtime, Citations(members));
}

Export write_config(const Plan& plan, const Runtime& runtime, const Citations& members) {
  std::string text = leading_comment("#", plan, runtime, members);
  if (plan.all_operators) text += concat(kAllOperatorsDirective, "\n");
  if (plan.global_types)
    text += concat(kGlobalTypesDirective, ";", join(cpp_names(*plan.global_types), ","), "\n");

  std::map<std::pair<std::string_view, int>, std::vector<std::string>> lines;
  for (const auto& [id, op] : plan.operators) {
    const std::string entry = id.op + (op.tracking != nullptr ? write_type_json(op.limit, *op.tracking) : "");
    for (const int version : op.versions) lines[{id.domain, version}].push_back(entry);
  }
  for (const auto& [head, entries] : lines)
    text += concat(head.first, ";", head.second, ";", join(entries, ","), "\n");
  return {std::move(text), plan.warnings};
}

Export write_header(const Plan& plan, const Runtime& runtime, const Citations& members) {
  std::string text = leading_comment("//", plan, runtime, members);
  if (plan.global_types) {
    text +=
        concat("ORT_SPECIFY_OP_KERNEL_GLOBAL_ALLOWED_TYPES(", joined(cpp_names(*plan.global_types)), ");\n");
  }
  for (const auto& [id, op] : plan.operators) {
    if (op.tracking == nullptr || op.tracking->by_triples()) continue;
    for (size_t position = 0; position < op.tracking->arguments.size(); ++position) {
      if (!op.limit.lists(position)) continue;
      const Argument argument = op.tracking->arguments[position];
      text += concat("ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(",
                     id.domain == model::kOnnxDomain ? "kOnnxDomain" : "kMSDomain", ", ", id.op,
                     argument.output ? ", Output, " : ", Input, ", argument.index, ", ",
                     joined(cpp_names(op.limit.types[position])), ");\n");
    }
  }
  return {std::move(text), plan.warnings};
}

std::string replace_between_markers(std::string_view file, std::string_view header) {
  for (const std::string_view marker : {kBeginMarker, kEndMarker}) {
    if (file.find(marker) == std::string_view::npos || file.find(marker) != file.rfind(marker)) {
      throw Error(Error::Kind::kInvalid, concat("the file must have one line '// ", marker, "'"));
    }
  }
  const size_t first_break = file.find('\n', file.find(kBeginMarker));
  if (first_break > file.find(kEndMarker)) {
    throw Error(Error::Kind::kInvalid, "the file's end marker must be on a line after its begin marker");
  }
  std::string result(file.substr(0, first_break + 1));
  const std::string_view ending = file[first_break - 1] == '\r' ? "\r\n" : "\n";
  for (const std::string_view line : pieces(header, '\n')) (result += line) += ending;
  return result += file.substr(file.rfind('\n', file.find(kEndMarker)) + 1);
}

}  // namespace opkiln::ort
