#include <fmt/core.h>

#include <algorithm>

#include "client/command/output.h"
#include "client/command/report/findings.h"
#include "client/command/report/report.h"

namespace opkiln::command {
namespace {

std::string in_xml(std::string_view text) { return escaped(text, R"(<>&")"); }

std::string junit_failure(std::string_view message, std::string_view details) {
  return fmt::format(R"(<failure message="{}">{}</failure>)", in_xml(message), in_xml(details));
}

std::string junit_failure(const Misses& misses) {
  std::string details;
  for (const v1::Miss& miss : misses) {
    details += miss.reason() + ", " + place_of(miss);
    for (const auto& [remedy, advice] : kRemedies)
      details += remedy == miss.remedy() ? fmt::format(". {}.\n", advice) : "";
  }
  return junit_failure(misses.front().reason(), details);
}

std::string junit_case(std::string_view suite, std::string_view name, std::string_view failure) {
  return fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", in_xml(suite),
                     in_xml(name), failure);
}

std::string junit_suite(std::string_view name, int64_t tests, int64_t failures, std::string_view cases) {
  return fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n{}  </testsuite>\n",
                     in_xml(name), tests, failures, cases);
}

std::string junit_suite(const Verdict& verdict, const v1::CheckResponse& response) {
  const auto misses = grouped(verdict, &v1::Miss::model);
  const std::string suite = subject_of(verdict);
  std::string cases;
  for (const std::string& model : response.models())
    cases += junit_case(suite, model, misses.contains(model) ? junit_failure(misses.at(model)) : "");
  for (const Run& run : verdict.runs()) {
    cases += fmt::format(
        R"(    <testcase classname="{}" name="{} on {}" time="{:.6f}"><properties>)"
        R"(<property name="peak_memory_bytes" value="{}"/></properties>{}<system-out>{}</system-out></testcase>)"
        "\n",
        in_xml(suite), in_xml(response.models(0)), in_xml(run.sample()), run.warm_seconds(), run.peak_bytes(),
        run.failure().empty() ? "" : junit_failure(run.failure(), outcome_of(run)), in_xml(measures_of(run)));
  }
  const int not_run = verdict.not_run().empty() ? 0 : 1;
  if (not_run != 0)
    cases += junit_case(suite, "samples", junit_failure("they did not run", verdict.not_run()));
  return junit_suite(suite, response.models_size() + verdict.runs_size() + not_run,
                     std::ssize(misses) + failed_runs(verdict) + not_run, cases);
}

}  // namespace

std::string junit_report(const v1::CheckResponse& response) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opkiln check\">\n";
  for (const Verdict& verdict : response.verdicts()) xml += junit_suite(verdict, response);
  if (const std::vector<v1::Cost> costs = costs_with_budgets(response); !costs.empty()) {
    std::string cases;
    for (const v1::Cost& cost : costs)
      cases += junit_case("budgets", title_of(cost),
                          is_over_budget(cost) ? junit_failure(budget_of(cost), summary_of(cost)) : "");
    xml += junit_suite("budgets", std::ssize(costs), std::ranges::count_if(costs, is_over_budget), cases);
  }
  return xml + "</testsuites>\n";
}

}  // namespace opkiln::command
