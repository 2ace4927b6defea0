// All that the server does with products, apart from any transport. proto/opkiln/v1/service.proto documents
// each operation; refusals are thrown as Error. Each group below is one source file.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

#include "opkiln/v1/builds.pb.h"
#include "opkiln/v1/members.pb.h"
#include "opkiln/v1/usage.pb.h"
#include "server/access/caller.h"
#include "server/fleet/analyses.h"
#include "server/fleet/intake.h"
#include "server/fleet/policy.h"
#include "server/fleet/recent_plans.h"
#include "storage/staging.h"
#include "support/keyed_lock.h"

namespace opkiln {

class BuildQueue;
class Planner;
struct Bundle;
struct Candidate;

// For any number of threads.
class Fleet {
 public:
  Fleet(storage::Store& store, Planner& planner, BuildQueue& builds, Policy policy)
      : store_(store),
        planner_(planner),
        builds_(builds),
        policy_(std::move(policy)),
        analyses_(policy_.analysis_bytes) {}

  // members.cc
  v1::FindMissingFilesResponse find_missing_files(const Caller& caller,
                                                  const v1::FindMissingFilesRequest& request);
  v1::ChangeResponse upload(const Caller& caller, const v1::UploadRequest::Header& request,
                            const ChunkSource& chunks);
  v1::ChangeResponse remove_members(const Caller& caller, const v1::RemoveMembersRequest& request);
  v1::ChangeResponse pin(const Caller& caller, const v1::PinRequest& request);

  // products.cc
  v1::ListProductsResponse list_products(const Caller& caller, const v1::ListProductsRequest& request);
  v1::ListMembersResponse list_members(const Caller& caller, const v1::ListMembersRequest& request);
  v1::HistoryResponse history(const Caller& caller, const v1::HistoryRequest& request);
  v1::ChangeResponse set_budget(const Caller& caller, const v1::SetBudgetRequest& request);
  v1::ChangeResponse set_product(const Caller& caller, const v1::SetProductRequest& request);
  v1::RemoveProductResponse remove_product(const Caller& caller, const v1::ProductRequest& request);

  // queries.cc
  v1::UsageResponse usage(const Caller& caller, const v1::UsageRequest& request);
  // Of "PRODUCT@NAME" instead of the request's products.
  v1::UsageResponse release_usage(const Caller& caller, const std::string& release,
                                  const v1::UsageRequest& request);
  v1::WhyResponse why(const Caller& caller, const v1::WhyRequest& request);
  v1::WhyResponse member_uses(const Caller& caller, const std::string& product, const std::string& member);

  // exports.cc
  v1::ExportResponse config(const Caller& caller, const v1::ExportRequest& request);
  v1::ExportResponse header(const Caller& caller, const v1::HeaderRequest& request);
  v1::NeededResponse needed(const Caller& caller, const v1::NeededRequest& request);

  // upgrade.cc
  v1::UpgradeResponse preview_upgrade(const Caller& caller, const v1::UpgradeRequest& request);

  // check.cc
  v1::CheckResponse check(const Caller& caller, const v1::CheckRequest::Header& request,
                          const ChunkSource& chunks);

  // libraries.cc
  v1::ListKernelsResponse kernels(const Caller& caller, const v1::ListKernelsRequest& request);
  v1::ListTargetsResponse targets(const Caller& caller, const v1::ListTargetsRequest& request);
  v1::Build start_build(const Caller& caller, const v1::BuildRequest& request);
  Bundle download(const Caller& caller, const v1::DownloadRequest& request);
  // These two neither start a build nor wait for one; where there is none, they throw kNotFound.
  Bundle finished_bundle(const Caller& caller, const std::string& product, const std::string& target);
  v1::Library delivered_library(const Caller& caller, const std::string& product, const std::string& target);
  // The symbols of the library with that ID, which is in lower-case hexadecimal.
  std::string debug_file(const Caller& caller, const std::string& build_id);

  // size.cc
  v1::SizeResponse size(const Caller& caller, const v1::SizeRequest& request);

  // diff.cc
  v1::DiffResponse diff(const Caller& caller, const v1::DiffRequest& request);

  // releases.cc
  v1::Release create_release(
      const Caller& caller, const v1::CreateReleaseRequest& request,
      const ChunkSource& chunks = [](v1::FileChunk&) { return false; });
  v1::Release retire_release(const Caller& caller, const v1::RetireReleaseRequest& request);
  v1::ListReleasesResponse list_releases(const Caller& caller, const v1::ListReleasesRequest& request);

  // upkeep.cc
  v1::CollectGarbageResponse collect_garbage(const Caller& caller, const v1::CollectGarbageRequest& request);
  // Until stopped: makes again what an older analyser stored, and then collects garbage from time to time.
  void keep_up(const std::stop_token& stop);

  // ahead.cc. Until stopped: builds what changed products will ask for, whenever nothing else is being built.
  void build_ahead(const std::stop_token& stop);

  // For a transport that must have a file whole before it knows its digest.
  Path scratch() const { return store_.scratch(); }

 private:
  // members.cc. The first refuses what the policy does. The second puts the members' files into the store.
  Usage analyze_sent(const Caller& caller, const std::string& name, const storage::Draft& file);
  void take_in(const Caller& caller, const Members& members, const ChunkSource& chunks,
               storage::Staging& staging);

  // reanalysis.cc: what an older analyser stored is made again before it is used. The warnings are for files
  // that are lost. No products means all.
  std::vector<std::string> catch_up(const Caller& caller, const std::vector<std::string>& products);
  std::vector<std::string> catch_up_on(const std::vector<std::string>& digests, const Abandoned& abandoned);
  void catch_up_on_releases(const Caller& caller, const std::string& product);
  void catch_up_on_all(const Abandoned& abandoned);
  bool analyze_again(const std::string& digest, const Abandoned& abandoned);

  // check.cc. Nothing of them is stored.
  std::vector<Candidate> receive_candidates(const Caller& caller, const Members& members,
                                            const ChunkSource& chunks);

  // trials.cc
  Bundle trial_bundle(const Caller& caller, const v1::DownloadRequest::Trial& request);

  v1::CollectGarbageResponse collect(const Abandoned& abandoned);
  void note_change(const std::string& product);
  bool start_builds_for(const std::string& product);

  storage::Store& store_;
  Planner& planner_;
  BuildQueue& builds_;
  const Policy policy_;
  Analyses analyses_;
  RecentPlans recent_plans_;
  KeyedLocks product_locks_, analysis_locks_;
  std::atomic<bool> has_caught_up_ = false;

  std::mutex changes_mutex_;
  std::condition_variable_any has_changes_;
  std::map<std::string, std::chrono::steady_clock::time_point>
      last_changes_;  // Of products not yet built ahead.
};

}  // namespace opkiln
