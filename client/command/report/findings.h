// What all the reports say of a check, in the same words.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "opkiln/v1/usage.pb.h"

namespace opkiln::command {

using Verdict = v1::CheckResponse::Verdict;
using Run = v1::CheckResponse::Run;
using Misses = std::vector<v1::Miss>;

// The gravest first.
inline constexpr std::pair<v1::Miss::Remedy, const char*> kRemedies[] = {
    {v1::Miss::REMEDY_WEIGHTS, "Its weights are not all there"},
    {v1::Miss::REMEDY_NONE, "opkiln has no such kernel, so no release would help"},
    {v1::Miss::REMEDY_OTHER_TARGET, "No library for this target can load it"},
    {v1::Miss::REMEDY_OTHER_ONNXRUNTIME, "This version of ONNX Runtime cannot load it, however it is built"},
    {v1::Miss::REMEDY_APP, "The app would fail on it; if the app changes too, say so with --app-changes"},
    {v1::Miss::REMEDY_RELEASE, "A new release would fix this, once the product has the model"}};

template <class Key>
auto grouped(const Verdict& verdict, Key (v1::Miss::*key)() const) {
  std::map<std::remove_cvref_t<Key>, Misses> groups;
  for (const v1::Miss& miss : verdict.misses()) groups[(miss.*key)()].push_back(miss);
  return groups;
}

std::string subject_of(const Verdict& verdict);
std::string summary_of(const Verdict& verdict, const v1::CheckResponse& response);
// None if an earlier verdict has the same.
std::map<v1::Miss::Remedy, Misses> misses_to_list(const Verdict& verdict, const v1::CheckResponse& response);
std::string place_of(const v1::Miss& miss);

int64_t failed_runs(const Verdict& verdict);
// Whether the model gave outputs, so that it has a time and a peak of memory.
bool has_run(const Run& run);
std::string outcome_of(const Run& run);
std::string measures_of(const Run& run);

std::vector<v1::Cost> costs_with_budgets(const v1::CheckResponse& response);
bool is_over_budget(const v1::Cost& cost);
std::string title_of(const v1::Cost& cost);
// These two are for a cost with a budget.
std::string budget_of(const v1::Cost& cost);
std::string summary_of(const v1::Cost& cost);
// What comes before the costs, of which there must be one.
std::string summary_of_costs(const v1::CheckResponse& response);

// With character references for the special ones, which Markdown and XML both read as plain text.
std::string escaped(std::string_view text, std::string_view special);

}  // namespace opkiln::command
