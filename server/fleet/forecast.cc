#include "server/fleet/forecast.h"

#include <algorithm>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/gate.h"
#include "server/fleet/member_files.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/kernel_list.h"
#include "server/libraries/queue.h"

namespace opkiln {
namespace {

constexpr size_t kMostCauses = 12;

v1::Cost cost_of(v1::Cost::Of of, int64_t before, int64_t after, int64_t budget,
                 std::span<const Growth> causes) {
  v1::Cost cost;
  cost.set_of(of);
  cost.set_before(before);
  cost.set_after(after);
  cost.set_budget(budget);
  for (const auto& [name, bytes] : causes.first(std::min(causes.size(), kMostCauses))) {
    v1::Cost::Cause& cause = *cost.add_causes();
    cause.set_name(name);
    cause.set_bytes(bytes);
  }
  return cost;
}

// 0 if there is none.
storage::Id last_live_release(Database& db, const storage::ProductRecord& product) {
  storage::Id last = 0;
  for (const storage::ReleaseRecord& release : list_releases(db, product.id))
    last = release.retired ? last : release.id;
  return last;
}

// Nothing if our kernels cannot serve the members.
std::optional<Selection> selection_of(const ProductState& state, Optimize optimize) {
  if (state.members.empty() || state.obstacle() != nullptr) return {};
  return select(state.usage, {}, optimize, state.custom_ops());
}

}  // namespace

Forecast::Forecast(Database& db, const storage::ProductRecord& product,
                   const v1::CheckRequest::Header& request, std::span<const Candidate> candidates)
    : before_(db, product, {}), after_(before_) {
  const storage::Id release = request.has_live_releases_of() ? last_live_release(db, product) : 0;
  before_.members = list_members(db, product.id);
  // A team that releases from files keeps no models in its product.
  if (release != 0 && models_bytes(before_.members) == 0) before_.members = release_members(db, release);
  if (!is_by_config(request)) choose_libraries(request, release_bundles(db, release));
  if (!libraries_.empty()) before_.usage = load_members(db, product.name, before_.members);

  std::set<std::string_view> replaced;
  for (const auto& [record, member] : candidates) {
    replaced.insert(record.name);
    after_.members.push_back(record);
    if (!libraries_.empty()) after_.usage.push_back(member);
  }
  const auto stays = [&](const auto& member) { return !replaced.contains(member.name); };
  std::ranges::copy_if(before_.members, std::back_inserter(after_.members), stays);
  std::ranges::copy_if(before_.usage, std::back_inserter(after_.usage), stays);
}

// The next release is taken to be optimised as the last one was.
void Forecast::choose_libraries(const v1::CheckRequest::Header& request,
                                const std::vector<storage::BundleRecord>& last_release) {
  const auto choose = [&](const std::string& name, const auto& optimize) {
    const Budgets budgets = before_.budgets(name);
    const bool is_asked_for = request.target().empty() || request.target() == name ||
                              request.target() == Variant::named(name).target;
    if (is_asked_for && (request.weighs_all() || budgets.library != 0 || budgets.drop_in != 0))
      libraries_[name] = {optimize(), budgets};
  };
  for (const storage::TargetRecord& record : before_.targets)
    choose(record.target, [&] { return before_.delivered_for(record.target, request.optimize()); });
  for (const storage::BundleRecord& bundle : last_release) {
    choose(bundle.target, [&] {
      const bool is_open = request.optimize() == v1::OPTIMIZE_UNSPECIFIED;
      return parse_optimize(is_open ? from_json<v1::Manifest>(bundle.manifest).library().optimize()
                                    : request.optimize());
    });
  }
}

v1::Cost Forecast::models_cost() const {
  std::map<std::string_view, int64_t> by_name;
  for (const auto& [state, sign] : {std::pair(&before_, -1), {&after_, 1}}) {
    for (const storage::MemberRecord& member : state->members)
      by_name[member.name] += sign * models_bytes({&member, 1});
  }
  std::vector<Growth> causes;
  for (const auto& [name, bytes] : by_name) {
    if (bytes != 0) causes.push_back({std::string(name), bytes});
  }
  return cost_of(v1::Cost::OF_MODELS, models_bytes(before_.members), models_bytes(after_.members),
                 before_.product.models_budget, largest_first(std::move(causes)));
}

std::vector<v1::Cost> Forecast::library_costs(const Caller& caller, const Variant& variant,
                                              const Library& library, BuildQueue& builds) const {
  const std::string& product = before_.product.name;
  const auto old_selection = selection_of(before_, library.optimize);
  const Selection selection = selection_of(after_, library.optimize).value();
  if (old_selection) builds.start(caller, product, *old_selection, variant);
  const v1::Library after = builds.obtain(caller, product, selection, variant).library;
  const v1::Library before = !old_selection ? v1::Library()
                             : *old_selection == selection
                                 ? after
                                 : builds.obtain(caller, product, *old_selection, variant).library;

  const std::vector<Growth> causes = growth(before, after);
  std::vector<v1::Cost> costs;
  if (variant.api == Api::kOnnxRuntime) {
    costs.push_back(cost_of(v1::Cost::OF_DROP_IN, before.drop_in_bytes(), after.drop_in_bytes(),
                            library.budgets.drop_in, causes));
  }
  // Beside a drop-in it is not shipped, and matters only where its budget would stop the build.
  if (variant.api == Api::kOwn || (library.budgets.library != 0 && after.bytes() > library.budgets.library))
    costs.push_back(
        cost_of(v1::Cost::OF_LIBRARY, before.bytes(), after.bytes(), library.budgets.library, causes));
  for (v1::Cost& cost : costs) cost.set_target(variant.name());
  return costs;
}

void Forecast::report(const Caller& caller, Planner& planner, BuildQueue& builds,
                      v1::CheckResponse& response) const {
  const std::string& product = before_.product.name;
  for (const auto& [name, library] : libraries_) {
    if (const storage::MemberRecord* obstacle = after_.obstacle()) {
      response.add_warnings(
          fmt::format("{} can have no library with {}, so none is weighed", product, obstacle->name));
      break;
    }
    try {
      append(response.mutable_costs(), library_costs(caller, planner.variant(name), library, builds));
    } catch (const Error& error) {
      // A budget that cannot be judged is no pass.
      const bool lacks_tools =
          error.kind() == Error::Kind::kPrecondition || error.kind() == Error::Kind::kNotFound;
      if (!lacks_tools || library.budgets.library != 0 || library.budgets.drop_in != 0) throw;
      response.add_warnings(fmt::format("the library for {} is not weighed: {}", name, error.what()));
    }
  }
  *response.add_costs() = models_cost();
  for (v1::Cost& cost : *response.mutable_costs()) {
    cost.set_product(product);
    if (cost.budget() != 0 && cost.after() > cost.budget()) response.set_fits(false);
  }
}

}  // namespace opkiln
