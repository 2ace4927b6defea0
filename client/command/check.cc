// The gate's verdict, for a terminal, a pull request and a CI system.
#include <map>

#include "client/command/output.h"

namespace opkiln::command {
namespace {

using Verdict = v1::CheckResponse::Verdict;

const std::vector<std::string> kColumns{"Model", "Nodes", "Operator", "Version", "Type", "Feature", "Reason"};

std::vector<std::string> cells_of(const v1::Miss& miss) {
  return {miss.model(),
          join(miss.nodes(), ", "),
          operator_name(miss.domain(), miss.op()),
          miss.version() ? std::to_string(miss.version()) : "",
          miss.type(),
          miss.feature(),
          miss.reason()};
}

std::string subject_of(const Verdict& verdict) {
  if (!verdict.ort_version().empty()) return verdict.subject() + " on ONNX Runtime " + verdict.ort_version();
  return verdict.target().empty() ? verdict.subject() : verdict.subject() + " for " + verdict.target();
}

// By model.
std::map<std::string, std::vector<v1::Miss>> misses_of(const Verdict& verdict) {
  std::map<std::string, std::vector<v1::Miss>> misses;
  for (const v1::Miss& miss : verdict.misses()) misses[miss.model()].push_back(miss);
  return misses;
}

std::string summary_of(const Verdict& verdict, const v1::CheckResponse& response) {
  const size_t models = response.models_size(), unfit = misses_of(verdict).size();
  std::string claim;
  if (models == 1) {
    claim = response.models(0) + (unfit ? " does not fit" : " fits");
  } else if (unfit == 0) {
    claim = fmt::format("All {} models fit", models);
  } else {
    claim = fmt::format("{} of {} models {} not fit", unfit, models, unfit == 1 ? "does" : "do");
  }
  return claim + ' ' + subject_of(verdict);
}

// As character references, which Markdown and XML both read as plain text.
std::string escaped(std::string_view text, std::string_view special) {
  std::string safe;
  for (const char c : printable_lines(text))
    safe += special.find(c) == special.npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  return safe;
}

std::string in_markdown(std::string_view text) { return escaped(text, R"(\`*_[]<>|&~#$!)"); }
std::string in_xml(std::string_view text) { return escaped(text, R"(<>&")"); }

std::string markdown_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += ' ' + in_markdown(cell) + " |";
  return row + '\n';
}

std::string markdown(const v1::CheckResponse& response) {
  std::string page = response.fits() ? "## opkiln: the models fit\n" : "## opkiln: a model does not fit\n";
  for (const Verdict& verdict : response.verdicts()) {
    page += '\n' + in_markdown(summary_of(verdict, response)) + ".\n";
    if (verdict.misses().empty()) continue;
    page += '\n' + markdown_row(kColumns) + markdown_row(std::vector<std::string>(kColumns.size(), "---"));
    for (const v1::Miss& miss : verdict.misses()) page += markdown_row(cells_of(miss));
  }
  for (const std::string& warning : response.warnings()) page += "\nWarning: " + in_markdown(warning) + '\n';
  return page;
}

std::string junit_failure(const std::vector<v1::Miss>& misses) {
  std::string details;
  for (const v1::Miss& miss : misses) {
    const std::vector<std::string> cells = cells_of(miss);
    for (size_t i = 1; i < cells.size(); ++i) {
      if (!cells[i].empty()) details += kColumns[i] + ": " + cells[i] + (i + 1 < cells.size() ? "; " : "\n");
    }
  }
  return fmt::format(R"(<failure message="{}">{}</failure>)", in_xml(misses.front().reason()),
                     in_xml(details));
}

// A suite for each verdict, and in it a case for each model.
std::string junit(const v1::CheckResponse& response) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opkiln check\">\n";
  for (const Verdict& verdict : response.verdicts()) {
    const auto misses = misses_of(verdict);
    const std::string suite = in_xml(subject_of(verdict));
    xml += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n", suite,
                       response.models_size(), misses.size());
    for (const std::string& model : response.models()) {
      xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", suite, in_xml(model),
                         misses.contains(model) ? junit_failure(misses.at(model)) : "");
    }
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

void print_verdicts(const v1::CheckResponse& response) {
  for (const Verdict& verdict : response.verdicts()) {
    fmt::print("{}\n", summary_of(verdict, response));
    Table table({"MODEL", "NODES", "OPERATOR", ">VERSION", "TYPE", "FEATURE", "REASON"});
    for (const v1::Miss& miss : verdict.misses()) table.add(cells_of(miss));
    table.print();
  }
}

}  // namespace

int check(Client& client, const Arguments& arguments) {
  v1::CheckRequest::Header header;
  if (!arguments.release.empty()) {
    header.set_release(arguments.release);
  } else if (!arguments.live_releases.empty()) {
    header.set_live_releases_of(arguments.live_releases);
  } else {
    header.set_product(arguments.product);
  }
  header.set_runtime(runtime(arguments));
  header.set_target(arguments.target);
  header.set_ort_version(arguments.ort_version);
  StatusLine status("hashing");
  const v1::CheckResponse response =
      client.check(header, client::gather_files(arguments.operands, arguments.no_weights), status.sending());
  status.show("");

  warn(response.warnings());
  if (!arguments.markdown.empty()) write_file(arguments.markdown, markdown(response));
  if (!arguments.junit.empty()) write_file(arguments.junit, junit(response));
  if (!printed_json(arguments, response)) print_verdicts(response);
  return response.fits() ? 0 : 1;
}

}  // namespace opkiln::command
