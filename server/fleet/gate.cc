#include "server/fleet/gate.h"

#include <algorithm>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/export_source.h"
#include "server/fleet/interface_changes.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/absent_files.h"
#include "server/libraries/plan.h"
#include "server/libraries/target_limits.h"
#include "server/ort/loading.h"
#include "support/text.h"

namespace opkiln {
namespace {

using Misses = std::vector<v1::Miss>;

// Of one model's interface. An exporter can rename every cache of a language model at once.
constexpr size_t kMostChanges = 20;

v1::Miss miss_of(const std::string& model, const std::string& reason, v1::Miss::Remedy remedy) {
  v1::Miss miss;
  miss.set_model(model);
  miss.set_reason(reason);
  miss.set_remedy(remedy);
  return miss;
}

template <class Lack>  // Miss or ort::Gap.
Misses misses_from(const std::vector<Lack>& lacks, v1::Miss::Remedy if_final) {
  Misses found;
  for (const Lack& lack : lacks) {
    v1::Miss& miss = found.emplace_back(
        miss_of(lack.member, lack.reason, lack.is_final ? if_final : v1::Miss::REMEDY_RELEASE));
    append(miss.mutable_nodes(), lack.node_names);
    miss.set_domain(lack.domain);
    miss.set_op(lack.op);
    miss.set_version(lack.version);
    miss.set_type(lack.type);
    if constexpr (requires { lack.feature; }) miss.set_feature(lack.feature);
  }
  return found;
}

Misses operator+(Misses first, const Misses& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> first_few(std::vector<std::string> changes) {
  if (changes.size() <= kMostChanges) return changes;
  const size_t others = changes.size() - kMostChanges + 1;
  changes.resize(kMostChanges);
  changes.back() = fmt::format("{} further inputs and outputs have changed", others);
  return changes;
}

// Collects the verdicts.
class Gate {
 public:
  Gate(Database& db, Planner& planner, const v1::CheckRequest::Header& request,
       std::span<const Candidate> candidates)
      : db_(db), planner_(planner), request_(request) {
    response_.set_fits(true);
    for (const auto& [record, model] : candidates) {
      models_.push_back(model);
      response_.add_models(model.name);
      if (const auto absent = absent_files(model.usage.external_files, record.weights); !absent.empty())
        without_weights_.push_back(miss_of(model.name, describe(absent), v1::Miss::REMEDY_WEIGHTS));
      for (const std::string& warning : model.usage.warnings) warn(model, warning);
      if (is_by_config(request)) continue;
      for (const std::string& doubt : doubts(model.usage)) warn(model, doubt);
    }
  }

  void judge_product(const storage::ProductRecord& product) {
    if (is_by_config(request_)) {
      v1::ExportOptions options;
      options.set_ort_version(request_.ort_version());
      ExportSource source(db_, {product}, options);
      source.options.is_pinned = false;  // The product's own members are not on trial.
      return judge_by_config(product.name, source.config().text(), ort::Optimization::kAll, source.version,
                             source.options.architectures, {});
    }
    const ProductState state(db_, product, list_members(db_, product.id));
    Misses found =
        lacks_of(select(state.usage, {}, state.judged_for(request_.optimize()), state.custom_ops()),
                 product.name, product.custom_ops, product);
    if (!request_.target().empty()) {
      const std::string target = planner_.variant(request_.target()).name();
      record(product.name, target, found + limits_of(target));
      return;
    }
    for (const storage::TargetRecord& target : state.targets)
      found = std::move(found) + limits_of(target.target);
    record(product.name, "", found);
  }

  void judge_release(const FoundRelease& found) {
    const Misses changes = interface_changes(found);
    if (is_by_config(request_)) {
      const storage::ReleaseExports exports = release_exports(db_, found.release.id);
      const OrtVersion version(request_.ort_version().empty() ? found.release.ort_version
                                                              : request_.ort_version());
      // A release from before exports named them may be in use on any that its product is.
      const ort::Architectures architectures =
          found.release.architectures.empty() ? architectures_of({&found.product, 1})
                                              : ort::parse_architectures({&found.release.architectures, 1});
      return judge_by_config(found.name(), exports.config,
                             static_cast<ort::Optimization>(exports.optimization), version, architectures,
                             changes);
    }
    auto bundles = release_bundles(db_, found.release.id);
    if (bundles.empty()) {
      refuse(Error::Kind::kPrecondition, "{} has no library; check for onnxruntime to judge by its config",
             found.name());
    }
    if (!request_.target().empty()) bundles = {bundle_of(db_, found, request_.target())};
    for (const storage::BundleRecord& bundle : bundles) {
      const Selection held =
          parse_selection(from_json<v1::Manifest>(bundle.manifest).library().kernel_table());
      record(found.name(), bundle.target,
             lacks_of(held, found.name(), found.release.custom_ops, found.product) +
                 limits_of(bundle.target) + changes);
    }
  }

  void judge_live_releases(const storage::ProductRecord& product) {
    for (const storage::ReleaseRecord& release : list_releases(db_, product.id)) {
      if (!release.retired) judge_release({product, release});
    }
    if (!response_.verdicts().empty()) return;
    response_.add_warnings(product.name + " has no live release to check against");
    if (!without_weights_.empty()) record(product.name, "", {});
  }

  v1::CheckResponse finish() { return std::move(response_); }

 private:
  void warn(const MemberUsage& model, const std::string& text) {
    response_.add_warnings(model.name + ": " + text);
  }

  void warn_once(const std::string& text) {
    if (warned_.insert(text).second) response_.add_warnings(text);
  }

  void judge_by_config(const std::string& subject, const std::string& config, ort::Optimization level,
                       const OrtVersion& version, ort::Architectures architectures, const Misses& further) {
    if (response_.verdicts().empty()) {
      append(response_.mutable_warnings(), version.warnings);
      for (const MemberUsage& model : models_) {
        if (const auto warning = ort::cpu_warning(*version.runtime, architectures, model.usage))
          warn(model, *warning);
      }
    }
    const std::vector<ort::Gap> gaps = ort::uncovered(
        config, models_, {.optimization = level, .runtime = version.runtime, .architectures = architectures});
    record(subject, "", misses_from(gaps, v1::Miss::REMEDY_OTHER_ONNXRUNTIME) + further)
        .set_ort_version(std::string(version.runtime->version()));
  }

  // `supplied` is the subject's setting, which for a release may be older than its product's.
  Misses lacks_of(const Selection& library, const std::string& subject, const std::string& supplied,
                  const storage::ProductRecord& product) {
    const CustomOps then(supplied), now(product.custom_ops);
    for (const MemberUsage& model : models_) {
      if (const auto names = supplied_by_app(library, model.usage, then); !names.empty())
        warn_once(fmt::format("{}: the app of {} supplies {}", model.name, subject, join(names, ", ")));
    }
    std::vector<Miss> lacking = misses(library, models_, then);
    for (Miss& miss : lacking) {
      if (miss.is_unknown && now.covers(miss.domain, miss.op)) miss.is_final = miss.is_unknown = false;
    }
    if (const std::string advice = now.advice(product.name, unknown_operators(lacking)); !advice.empty())
      warn_once(advice);
    return misses_from(lacking, v1::Miss::REMEDY_NONE);
  }

  Misses limits_of(const std::string& variant) const {
    const Target target = planner_.known_of(variant);
    Misses found;
    for (const MemberUsage& model : models_) {
      for (const std::string& reason : limits_passed(target, model.usage))
        found.push_back(miss_of(model.name, reason, v1::Miss::REMEDY_OTHER_TARGET));
    }
    return found;
  }

  // From the release's members of the same names, which are what its app calls.
  Misses interface_changes(const FoundRelease& release) {
    Misses found;
    if (request_.app_changes()) return found;
    for (const MemberUsage& model : models_) {
      const auto replaced = find_release_member(db_, release.release.id, model.name);
      if (!replaced || !replaced->model.ships) continue;
      const std::vector<Port> before = load_interface(db_, replaced->model);
      if (before.empty()) {
        warn(model, fmt::format("its interface in {} is not known; upload that model again", release.name()));
        continue;
      }
      InterfaceChanges changes = compare_interfaces(before, model.usage.interface);
      for (const std::string& change : first_few(std::move(changes.breaking)))
        found.push_back(miss_of(model.name, change, v1::Miss::REMEDY_APP));
      for (const std::string& change : first_few(std::move(changes.doubtful)))
        warn(model, fmt::format("since {}, {}", release.name(), change));
    }
    return found;
  }

  // Each cause comes once for a model, with the first few of all its nodes.
  v1::CheckResponse::Verdict& record(const std::string& subject, const std::string& target,
                                     const Misses& found) {
    v1::CheckResponse::Verdict& verdict = *response_.add_verdicts();
    verdict.set_subject(subject);
    verdict.set_target(target);
    std::map<std::pair<std::string, std::string>, v1::Miss*> listed;
    for (const v1::Miss& miss : without_weights_ + found) {
      response_.set_fits(false);
      v1::Miss*& first = listed[{miss.model(), miss.reason()}];
      if (first == nullptr) *(first = verdict.add_misses()) = miss;
      for (const std::string& node : miss.nodes()) {
        if (std::cmp_less(first->nodes_size(), kNamesPerRow) && std::ranges::count(first->nodes(), node) == 0)
          first->add_nodes(node);
      }
    }
    return verdict;
  }

  Database& db_;
  Planner& planner_;
  const v1::CheckRequest::Header& request_;
  std::vector<MemberUsage> models_;
  std::set<std::string> warned_;
  Misses without_weights_;
  v1::CheckResponse response_;
};

}  // namespace

v1::CheckResponse judge(Database& db, const Caller& caller, Planner& planner,
                        const v1::CheckRequest::Header& request, std::span<const Candidate> candidates) {
  Gate gate(db, planner, request, candidates);
  if (request.has_release()) {
    gate.judge_release(release_named(db, caller, request.release()));
  } else if (request.has_live_releases_of()) {
    gate.judge_live_releases(product_named(db, caller, request.live_releases_of()));
  } else {
    gate.judge_product(product_named(db, caller, request.product()));
  }
  return gate.finish();
}

}  // namespace opkiln
