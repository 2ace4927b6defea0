// The gate.
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/export_source.h"
#include "server/fleet/fleet.h"
#include "server/fleet/intake.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/selection.h"

namespace opkiln {
namespace {

// A check holds the usage of all its models at once, and its answer can have a line for each row.
class RowAllowance {
 public:
  Usage take(Usage usage) {
    constexpr size_t kMaxRows = 200'000;
    rows_ += usage.rows.size() + 1;
    if (rows_ > kMaxRows)
      refuse(Error::Kind::kOverLimit, "the models have more than 200,000 rows of usage; check fewer at once");
    return usage;
  }

 private:
  size_t rows_ = 0;
};

// Collects the verdicts on some models.
class Gate {
 public:
  Gate(Database& db, const v1::CheckRequest::Header& request, std::vector<MemberUsage> models)
      : db_(db), request_(request), models_(std::move(models)) {
    response_.set_fits(true);
    for (const MemberUsage& model : models_) {
      response_.add_models(model.name);
      for (const std::string& warning : model.usage.warnings)
        response_.add_warnings(model.name + ": " + warning);
      if (by_config()) continue;
      for (const std::string& doubt : doubts(model.usage)) response_.add_warnings(model.name + ": " + doubt);
    }
  }

  void judge_product(const storage::ProductRecord& product) {
    if (!by_config()) {
      const ProductState state(db_, product, list_members(db_, product.id));
      record(product.name, "",
             misses(select(state.usage, {}, state.judged_for(request_.optimize())), models_));
      return;
    }
    v1::ExportOptions options;
    options.set_ort_version(request_.ort_version());
    ExportSource source(db_, {product}, options);
    source.options.is_pinned = false;  // The product's own members are not on trial.
    judge_by_config(product.name, source.config().text(), ort::Optimization::kAll, source.version);
  }

  void judge_release(const FoundRelease& found) {
    if (by_config()) {
      const storage::ReleaseExports exports = release_exports(db_, found.release.id);
      const OrtVersion version(request_.ort_version().empty() ? found.release.ort_version
                                                              : request_.ort_version());
      return judge_by_config(found.name(), exports.config,
                             static_cast<ort::Optimization>(exports.optimization), version);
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
      record(found.name(), bundle.target, misses(held, models_));
    }
  }

  void judge_live_releases(const storage::ProductRecord& product) {
    for (const storage::ReleaseRecord& release : list_releases(db_, product.id)) {
      if (!release.retired) judge_release({product, release});
    }
    if (response_.verdicts().empty())
      response_.add_warnings(product.name + " has no live release to check against");
  }

  v1::CheckResponse finish() { return std::move(response_); }

 private:
  bool by_config() const {
    return request_.runtime() == v1::RUNTIME_ONNXRUNTIME || !request_.ort_version().empty();
  }

  void judge_by_config(const std::string& subject, const std::string& config, ort::Optimization level,
                       const OrtVersion& version) {
    if (response_.verdicts().empty()) append(response_.mutable_warnings(), version.warnings);
    record(subject, "", ort::uncovered(config, models_, {.optimization = level, .runtime = version.runtime}))
        .set_ort_version(std::string(version.runtime->version()));
  }

  template <class Lack>  // Miss or ort::Gap.
  v1::CheckResponse::Verdict& record(const std::string& subject, const std::string& target,
                                     const std::vector<Lack>& lacks) {
    v1::CheckResponse::Verdict& verdict = *response_.add_verdicts();
    verdict.set_subject(subject);
    verdict.set_target(target);
    for (const Lack& lack : lacks) {
      v1::Miss& miss = *verdict.add_misses();
      miss.set_model(lack.member);
      append(miss.mutable_nodes(), lack.node_names);
      miss.set_domain(lack.domain);
      miss.set_op(lack.op);
      miss.set_version(lack.version);
      miss.set_type(lack.type);
      if constexpr (requires { lack.feature; }) miss.set_feature(lack.feature);
      miss.set_reason(lack.reason);
      miss.set_remedy(!lack.is_final ? v1::Miss::REMEDY_RELEASE
                      : by_config()  ? v1::Miss::REMEDY_OTHER_ONNXRUNTIME
                                     : v1::Miss::REMEDY_NONE);
      response_.set_fits(false);
    }
    return verdict;
  }

  Database& db_;
  const v1::CheckRequest::Header& request_;
  const std::vector<MemberUsage> models_;
  v1::CheckResponse response_;
};

}  // namespace

v1::CheckResponse Fleet::check(const Caller& caller, const v1::CheckRequest::Header& request,
                               const ChunkSource& chunks) {
  // No file is read for a product that the caller may not see.
  caller.may_read(request.has_release()            ? ReleaseName(request.release()).product
                  : request.has_live_releases_of() ? request.live_releases_of()
                                                   : request.product());
  check_members(request.members());
  if (request.runtime() == v1::RUNTIME_OPKILN && !request.ort_version().empty())
    refuse(Error::Kind::kInvalid, "our own library has no version of ONNX Runtime");
  if (request.has_product()) catch_up(caller, {request.product()});
  catch_up_on(digests_of(request.members()), caller.gone());
  std::map<std::string, Usage> sent;  // By digest.
  RowAllowance for_sent, for_all;
  receive_files(request.members(), chunks, store_.scratch(),
                [&](const v1::Member& member, storage::Draft& file) {
                  Usage usage = analyze_sent(caller, member, file);
                  check_storable(member.name(), to_stored(member.digest(), member.size(), usage));
                  sent[member.digest()] = for_sent.take(std::move(usage));
                });
  return store_.catalog().read(caller.gone(), [&](Database& db) {
    std::vector<MemberUsage> models;
    for (const v1::Member& member : request.members()) {
      const auto file = sent.find(member.digest());
      models.push_back({"", member.name(), member.digest(),
                        for_all.take(file != sent.end() ? file->second
                                                        : load_usage(db, known_model(db, caller, member)))});
    }
    Gate gate(db, request, std::move(models));
    if (request.has_release()) {
      gate.judge_release(release_named(db, caller, request.release()));
    } else if (request.has_live_releases_of()) {
      gate.judge_live_releases(product_named(db, caller, request.live_releases_of()));
    } else {
      gate.judge_product(product_named(db, caller, request.product()));
    }
    return gate.finish();
  });
}

}  // namespace opkiln
