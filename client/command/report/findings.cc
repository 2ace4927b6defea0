#include "client/command/report/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/command/output.h"

namespace opkiln::command {
namespace {

// Releases and their targets mostly lack the same. Null unless an earlier verdict has just these misses.
const Verdict* earlier_with_same_misses(const Verdict& verdict, const v1::CheckResponse& response) {
  const auto text = [](const v1::Miss& miss) { return miss.SerializeAsString(); };
  for (const Verdict& earlier : response.verdicts()) {
    if (&earlier == &verdict || verdict.misses().empty()) break;
    if (std::ranges::equal(earlier.misses(), verdict.misses(), {}, text, text)) return &earlier;
  }
  return nullptr;
}

}  // namespace

std::string place_of(const v1::Miss& miss) {
  if (miss.nodes().empty()) return "in " + miss.model();
  return fmt::format("in {}, at {} ({}-{})", miss.model(), join(miss.nodes(), ", "), miss.op(),
                     miss.version());
}

std::string subject_of(const Verdict& verdict) {
  if (!verdict.ort_version().empty()) return verdict.subject() + " on ONNX Runtime " + verdict.ort_version();
  return verdict.target().empty() ? verdict.subject() : verdict.subject() + " for " + verdict.target();
}

int64_t failed_runs(const Verdict& verdict) {
  return std::ranges::count_if(verdict.runs(), [](const Run& run) { return !run.failure().empty(); });
}

std::string summary_of(const Verdict& verdict, const v1::CheckResponse& response) {
  const size_t models = response.models_size(), unfit = grouped(verdict, &v1::Miss::model).size();
  if (!verdict.not_run().empty())
    return fmt::format("The samples did not run on {}: {}", subject_of(verdict), verdict.not_run());
  if (const int64_t failed = failed_runs(verdict); failed > 0)
    return fmt::format("{} fails {} of {} on {}", response.models(0), failed,
                       counted(verdict.runs_size(), "sample"), subject_of(verdict));
  const std::string claim =
      models == 1  ? response.models(0) + (unfit ? " does not fit" : " fits")
      : unfit == 0 ? fmt::format("All {} models fit", models)
                   : fmt::format("{} of {} models {} not fit", unfit, models, unfit == 1 ? "does" : "do");
  const Verdict* same = earlier_with_same_misses(verdict, response);
  return claim + ' ' + subject_of(verdict) +
         (same != nullptr ? ", for the same reasons as " + subject_of(*same) : "");
}

std::map<v1::Miss::Remedy, Misses> misses_to_list(const Verdict& verdict, const v1::CheckResponse& response) {
  if (earlier_with_same_misses(verdict, response) != nullptr) return {};
  return grouped(verdict, &v1::Miss::remedy);
}

std::string outcome_of(const Run& run) {
  if (run.failure().empty()) return "the outputs match";
  return run.failure() +
         (run.passing_tolerance().empty() ? "" : ". The outputs would pass with " + run.passing_tolerance());
}

bool has_run(const Run& run) { return run.peak_bytes() != 0; }

std::string measures_of(const Run& run) {
  if (!has_run(run)) return "";
  return fmt::format("{} warm, {} with loading, and a peak of {} on {}", time_of(run.warm_seconds()),
                     time_of(run.seconds()), megabytes(run.peak_bytes()), run.target());
}

bool is_over_budget(const v1::Cost& cost) { return cost.budget() != 0 && cost.after() > cost.budget(); }

std::string title_of(const v1::Cost& cost) {
  if (cost.of() == v1::Cost::OF_MODELS) return "The models";
  return (cost.of() == v1::Cost::OF_DROP_IN ? "The drop-in for " : "The library for ") + cost.target();
}

std::string budget_of(const v1::Cost& cost) {
  const int64_t left = static_cast<int64_t>(cost.budget() - cost.after());
  return left < 0
             ? fmt::format("over the budget of {} by {}", with_commas(cost.budget()), with_commas(-left))
             : fmt::format("within the budget of {} by {}", with_commas(cost.budget()), with_commas(left));
}

std::string summary_of(const v1::Cost& cost) {
  return fmt::format("{}: {}, {}", title_of(cost), change_of_bytes(cost.before(), cost.after()),
                     budget_of(cost));
}

std::string summary_of_costs(const v1::CheckResponse& response) {
  const std::string& product = response.costs(0).product();
  const bool is_of_product = !response.verdicts().empty() && response.verdicts(0).subject() == product;
  return fmt::format("With {}, {} would {}", response.models_size() == 1 ? "this file" : "these files",
                     is_of_product ? product : "the next release of " + product,
                     std::ranges::any_of(response.costs(), is_over_budget) ? "be over budget" : "take");
}

std::vector<v1::Cost> costs_with_budgets(const v1::CheckResponse& response) {
  std::vector<v1::Cost> costs;
  std::ranges::copy_if(response.costs(), std::back_inserter(costs), &v1::Cost::budget);
  return costs;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string safe;
  for (const char c : printable_lines(text))
    safe += special.find(c) == special.npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  return safe;
}

}  // namespace opkiln::command
