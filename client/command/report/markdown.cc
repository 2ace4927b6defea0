#include <fmt/core.h>

#include <algorithm>

#include "client/command/output.h"
#include "client/command/report/findings.h"
#include "client/command/report/report.h"

namespace opkiln::command {
namespace {

constexpr size_t kMostCauses = 5;  // In one cell.

const std::vector<std::string> kColumns{"Reason", "Model", "Nodes", "Operator", "Version", "Type", "Feature"};

std::vector<std::string> cells_of(const v1::Miss& miss) {
  return {miss.reason(),
          miss.model(),
          join(miss.nodes(), ", "),
          operator_name(miss.domain(), miss.op()),
          miss.version() ? std::to_string(miss.version()) : "",
          miss.type(),
          miss.feature()};
}

std::string headline_of(const v1::CheckResponse& response) {
  const auto any = [&](auto holds) { return std::ranges::any_of(response.verdicts(), holds); };
  if (response.fits()) return "the models fit";
  if (any([](const Verdict& it) { return !it.misses().empty() || failed_runs(it) > 0; }))
    return "a model does not fit";
  return any([](const Verdict& it) { return !it.not_run().empty(); }) ? "the samples did not run"
                                                                      : "over budget";
}

std::string in_markdown(std::string_view text) { return escaped(text, R"(\`*_[]<>|&~#$!)"); }

std::string markdown_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += ' ' + in_markdown(cell) + " |";
  return row + '\n';
}

// Without the columns that are empty throughout.
std::string markdown_table(std::vector<std::string> titles, std::vector<std::vector<std::string>> rows) {
  if (rows.empty()) return "";
  for (size_t column = titles.size(); column-- != 0;) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return !row[column].empty(); })) continue;
    titles.erase(titles.begin() + column);
    for (std::vector<std::string>& row : rows) row.erase(row.begin() + column);
  }
  std::string table =
      '\n' + markdown_row(titles) + markdown_row(std::vector<std::string>(titles.size(), "---"));
  for (const std::vector<std::string>& row : rows) table += markdown_row(row);
  return table;
}

std::string markdown_runs(const Verdict& verdict) {
  std::vector<std::vector<std::string>> rows;
  for (const Run& run : verdict.runs()) {
    rows.push_back({run.sample(), outcome_of(run), has_run(run) ? time_of(run.warm_seconds()) : "",
                    has_run(run) ? megabytes(run.peak_bytes()) : "", run.target()});
  }
  return markdown_table({"Sample", "Result", "Warm time", "Peak memory", "Library"}, rows);
}

std::string markdown_costs(const v1::CheckResponse& response) {
  if (response.costs().empty()) return "";
  std::vector<std::vector<std::string>> rows;
  for (const v1::Cost& cost : response.costs()) {
    std::vector<std::string> causes;
    for (const v1::Cost::Cause& cause : cost.causes()) {
      if (causes.size() < kMostCauses) causes.push_back(signed_bytes(cause.bytes()) + ' ' + cause.name());
    }
    rows.push_back({title_of(cost), with_commas(cost.before()), with_commas(cost.after()),
                    signed_bytes(cost.after() - cost.before()), cost.budget() != 0 ? budget_of(cost) : "",
                    join(causes, "; ")});
  }
  return '\n' + in_markdown(summary_of_costs(response)) + ":\n" +
         markdown_table({"Bytes of", "Before", "After", "Change", "Budget", "Largest causes"}, rows);
}

}  // namespace

std::string markdown_report(const v1::CheckResponse& response) {
  std::string page = "## opkiln: " + headline_of(response) + '\n';
  for (const Verdict& verdict : response.verdicts()) {
    page += '\n' + in_markdown(summary_of(verdict, response)) + ".\n";
    auto by_remedy = misses_to_list(verdict, response);
    for (const auto& [remedy, advice] : kRemedies) {
      std::vector<std::vector<std::string>> rows;
      for (const v1::Miss& miss : by_remedy[remedy]) rows.push_back(cells_of(miss));
      if (!rows.empty()) page += fmt::format("\n{}:\n{}", advice, markdown_table(kColumns, rows));
    }
    page += markdown_runs(verdict);
  }
  page += markdown_costs(response);
  for (const std::string& warning : response.warnings()) page += "\nWarning: " + in_markdown(warning) + '\n';
  return page;
}

}  // namespace opkiln::command
