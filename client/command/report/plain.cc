#include <fmt/core.h>

#include <algorithm>

#include "client/command/output.h"
#include "client/command/report/findings.h"
#include "client/command/report/report.h"

namespace opkiln::command {
namespace {

// Each reason with its misses, in the order in which the reasons first come.
std::vector<Misses> by_reason(const Misses& misses) {
  std::vector<Misses> groups;
  std::map<std::string, size_t> places;
  for (const v1::Miss& miss : misses) {
    const auto [place, is_new] = places.try_emplace(miss.reason(), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(miss);
  }
  return groups;
}

}  // namespace

std::string plain_report(const v1::CheckResponse& response) {
  std::string text;
  for (const Verdict& verdict : response.verdicts()) {
    text += wrapped(summary_of(verdict, response), 0, 2);
    auto by_remedy = misses_to_list(verdict, response);
    for (const auto& [remedy, advice] : kRemedies) {
      if (by_remedy.contains(remedy)) text += fmt::format("  {}:\n", advice);
      for (const Misses& misses : by_reason(by_remedy[remedy])) {
        text += wrapped(misses.front().reason(), 4, 6);
        for (const v1::Miss& miss : misses) text += wrapped(place_of(miss), 6, 6);
      }
    }
    for (const Run& run : verdict.runs())
      text += wrapped(run.sample() + ": " + outcome_of(run), 2, 4) + wrapped(measures_of(run), 4, 4);
  }
  const std::vector<v1::Cost> costs = costs_with_budgets(response);
  if (!costs.empty()) text += wrapped(summary_of_costs(response) + ':', 0, 2);
  for (const v1::Cost& cost : costs) {
    text += wrapped(summary_of(cost), 2, 4);
    if (!is_over_budget(cost)) continue;
    for (const v1::Cost::Cause& cause : cost.causes())
      text += wrapped(signed_bytes(cause.bytes()) + ' ' + cause.name(), 4, 6);
  }
  return text;
}

}  // namespace opkiln::command
