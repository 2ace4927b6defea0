// A check, from its files to its answer.
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/forecast.h"
#include "server/fleet/gate.h"
#include "server/fleet/member_files.h"
#include "server/fleet/stored_usage.h"

namespace opkiln {
namespace {

// A check holds the usage of all its models at once, and its answer can have a line for each row.
class RowAllowance {
 public:
  void take(const Usage& usage) {
    constexpr size_t kMaxRows = 200'000;
    rows_ += usage.rows.size() + usage.interface.size() + usage.external_files.size() + 1;
    if (rows_ > kMaxRows)
      refuse(Error::Kind::kOverLimit, "the models have more than 200,000 rows of usage; check fewer at once");
  }

 private:
  size_t rows_ = 0;
};

Candidate stored_candidate(Database& db, const storage::ModelRecord& model) {
  Candidate candidate{{.model = model}, {.usage = load_usage(db, model)}};
  candidate.member.usage.interface = load_interface(db, model);
  return candidate;
}

}  // namespace

std::vector<Candidate> Fleet::receive_candidates(const Caller& caller, const Members& members,
                                                 const ChunkSource& chunks) {
  catch_up_on(digests_of(members), caller.gone());
  std::map<std::string, Candidate> sent;  // By digest.
  RowAllowance for_sent, for_all;
  receive_files(announced_files(members, false), chunks, store_.scratch(),
                [&](const Announced& file, storage::Draft& draft) {
                  Usage usage = analyze_sent(caller, file.name, draft);
                  const storage::NewModel model = to_stored(file.digest, file.size, usage);
                  check_storable(file.name, model);
                  for_sent.take(usage);
                  sent[file.digest] = {{.model = model.record}, {.usage = std::move(usage)}};
                });
  return store_.catalog().read(caller.gone(), [&](Database& db) {
    std::vector<Candidate> candidates;
    for (const v1::Member& file : members) {
      const auto found = sent.find(file.digest());
      auto& [record, member] = candidates.emplace_back(
          found != sent.end() ? found->second
                              : stored_candidate(db, known_model(db, caller, file.name(), file.digest())));
      for_all.take(member.usage);
      record.name = member.name = file.name();
      record.weights = weights_of(file, member.usage.external_files);
    }
    return candidates;
  });
}

v1::CheckResponse Fleet::check(const Caller& caller, const v1::CheckRequest::Header& request,
                               const ChunkSource& chunks) {
  // No file is read for a product that the caller may not see.
  const std::string product = caller
                                  .may_read(request.has_release() ? ReleaseName(request.release()).product
                                            : request.has_live_releases_of() ? request.live_releases_of()
                                                                             : request.product())
                                  .product();
  check_members(request.members());
  if (request.runtime() == v1::RUNTIME_OPKILN && !request.ort_version().empty())
    refuse(Error::Kind::kInvalid, "our own library has no version of ONNX Runtime");
  if (!request.has_release()) catch_up(caller, {product});
  if (!request.has_product()) catch_up_on_releases(caller, product);
  const std::vector<Candidate> candidates = receive_candidates(caller, request.members(), chunks);

  std::optional<Forecast> forecast;
  v1::CheckResponse response = store_.catalog().read(caller.gone(), [&](Database& db) {
    if (!request.has_release()) forecast.emplace(db, product_named(db, caller, product), request, candidates);
    return judge(db, caller, planner_, request, candidates);
  });
  if (forecast) forecast->report(caller, planner_, builds_, response);
  return response;
}

}  // namespace opkiln
