#include "client/command/check_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "client/command/output.h"
#include "support/text.h"

namespace opkiln::command {
namespace {

using Verdict = v1::CheckResponse::Verdict;
using Run = v1::CheckResponse::Run;
using Misses = std::vector<v1::Miss>;

// The gravest first.
constexpr std::pair<v1::Miss::Remedy, const char*> kRemedies[] = {
    {v1::Miss::REMEDY_NONE, "opkiln has no such kernel, so no release would help"},
    {v1::Miss::REMEDY_OTHER_ONNXRUNTIME, "This version of ONNX Runtime cannot load it, however it is built"},
    {v1::Miss::REMEDY_RELEASE, "A new release would fix this, once the product has the model"}};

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

std::string place_of(const v1::Miss& miss) {
  if (miss.nodes().empty()) return "in " + miss.model();
  return fmt::format("in {}, at {} ({}-{})", miss.model(), join(miss.nodes(), ", "), miss.op(),
                     miss.version());
}

std::string subject_of(const Verdict& verdict) {
  if (!verdict.ort_version().empty()) return verdict.subject() + " on ONNX Runtime " + verdict.ort_version();
  return verdict.target().empty() ? verdict.subject() : verdict.subject() + " for " + verdict.target();
}

template <class Key>
auto grouped(const Verdict& verdict, Key (v1::Miss::*key)() const) {
  std::map<std::remove_cvref_t<Key>, Misses> groups;
  for (const v1::Miss& miss : verdict.misses()) groups[(miss.*key)()].push_back(miss);
  return groups;
}

int64_t failed_runs(const Verdict& verdict) {
  return std::ranges::count_if(verdict.runs(), [](const Run& run) { return !run.failure().empty(); });
}

std::string summary_of(const Verdict& verdict, const v1::CheckResponse& response) {
  const size_t models = response.models_size(), unfit = grouped(verdict, &v1::Miss::model).size();
  if (const int64_t failed = failed_runs(verdict); failed > 0)
    return fmt::format("{} fails {} of {} on {}", response.models(0), failed,
                       counted(verdict.runs_size(), "sample"), subject_of(verdict));
  const std::string claim =
      models == 1  ? response.models(0) + (unfit ? " does not fit" : " fits")
      : unfit == 0 ? fmt::format("All {} models fit", models)
                   : fmt::format("{} of {} models {} not fit", unfit, models, unfit == 1 ? "does" : "do");
  return claim + ' ' + subject_of(verdict);
}

std::string outcome_of(const Run& run) { return run.failure().empty() ? "the outputs match" : run.failure(); }
std::string time_of(const Run& run) { return fmt::format("{:.0f} ms", std::ceil(run.seconds() * 1e3)); }
std::string memory_of(const Run& run) {
  return fmt::format("{:.1f} MB", static_cast<double>(run.peak_bytes()) / 1e6);
}
std::string cost_of(const Run& run) {
  return fmt::format("{} and a peak of {} on {}", time_of(run), memory_of(run), run.target());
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

std::string markdown_head(const std::vector<std::string>& titles) {
  return '\n' + markdown_row(titles) + markdown_row(std::vector<std::string>(titles.size(), "---"));
}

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

}  // namespace

std::string plain_report(const v1::CheckResponse& response) {
  std::string text;
  for (const Verdict& verdict : response.verdicts()) {
    text += wrapped(summary_of(verdict, response), 0, 2);
    auto by_remedy = grouped(verdict, &v1::Miss::remedy);
    for (const auto& [remedy, advice] : kRemedies) {
      if (by_remedy.contains(remedy)) text += fmt::format("  {}:\n", advice);
      for (const v1::Miss& miss : by_remedy[remedy])
        text += wrapped(miss.reason(), 4, 6) + wrapped(place_of(miss), 6, 6);
    }
    for (const Run& run : verdict.runs())
      text += wrapped(run.sample() + ": " + outcome_of(run), 2, 4) + wrapped(cost_of(run), 4, 4);
  }
  return text;
}

std::string markdown_report(const v1::CheckResponse& response) {
  std::string page = response.fits() ? "## opkiln: the models fit\n" : "## opkiln: a model does not fit\n";
  for (const Verdict& verdict : response.verdicts()) {
    page += '\n' + in_markdown(summary_of(verdict, response)) + ".\n";
    auto by_remedy = grouped(verdict, &v1::Miss::remedy);
    for (const auto& [remedy, advice] : kRemedies) {
      if (by_remedy.contains(remedy)) page += fmt::format("\n{}:\n{}", advice, markdown_head(kColumns));
      for (const v1::Miss& miss : by_remedy[remedy]) page += markdown_row(cells_of(miss));
    }
    if (!verdict.runs().empty())
      page += markdown_head({"Sample", "Result", "Time", "Peak memory", "Library"});
    for (const Run& run : verdict.runs())
      page += markdown_row({run.sample(), outcome_of(run), time_of(run), memory_of(run), run.target()});
  }
  for (const std::string& warning : response.warnings()) page += "\nWarning: " + in_markdown(warning) + '\n';
  return page;
}

std::string junit_report(const v1::CheckResponse& response) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opkiln check\">\n";
  for (const Verdict& verdict : response.verdicts()) {
    const auto misses = grouped(verdict, &v1::Miss::model);
    const std::string suite = in_xml(subject_of(verdict));
    xml +=
        fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\">\n", suite,
                    response.models_size() + verdict.runs_size(), std::ssize(misses) + failed_runs(verdict));
    for (const std::string& model : response.models()) {
      xml += fmt::format("    <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", suite, in_xml(model),
                         misses.contains(model) ? junit_failure(misses.at(model)) : "");
    }
    for (const Run& run : verdict.runs()) {
      xml += fmt::format(
          R"(    <testcase classname="{}" name="{} on {}" time="{:.3f}"><properties>)"
          R"(<property name="peak_memory_bytes" value="{}"/></properties>{}<system-out>{}</system-out></testcase>)"
          "\n",
          suite, in_xml(response.models(0)), in_xml(run.sample()), run.seconds(), run.peak_bytes(),
          run.failure().empty() ? "" : junit_failure(run.failure(), run.failure()), in_xml(cost_of(run)));
    }
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace opkiln::command
