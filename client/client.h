// The C++ client. proto/opkiln/v1/service.proto documents each call.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/local_files.h"
#include "opkiln/v1/builds.pb.h"
#include "opkiln/v1/members.pb.h"
#include "opkiln/v1/usage.pb.h"

namespace opkiln::client {

// A call that the server refused, or that did not reach it.
class CallError : public std::runtime_error {
 public:
  CallError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}
  int code() const { return code_; }  // A grpc::StatusCode.

 private:
  int code_;
};

// Called with 0 bytes sent first. The total leaves out the files that the server has.
using SendProgress = std::function<void(uint64_t sent, uint64_t total)>;
using CallProgress = std::function<void(const std::string&)>;
using BuildProgress = std::function<void(const v1::Build&)>;

struct Download {
  v1::Manifest manifest;
  std::string digest;
  std::string archive;  // Checked against the digest. support/archive.h unpacks it.
};

// For any number of threads. Calls throw CallError, or another std::exception for a local file.
class Client {
 public:
  explicit Client(Connection connection);
  ~Client();

  // These two fill in the header's members, each with the external files that it names, and send only what
  // the server lacks.
  v1::ChangeResponse upload(v1::UploadRequest::Header header, const std::vector<LocalFile>& files,
                            const SendProgress& progress = {});
  v1::CheckResponse check(v1::CheckRequest::Header header, const std::vector<LocalFile>& files,
                          const SendProgress& progress = {}, const CallProgress& waiting = {});

  v1::ChangeResponse remove_members(const v1::RemoveMembersRequest& request);
  v1::ChangeResponse pin(const v1::PinRequest& request);
  v1::ChangeResponse set_budget(const v1::SetBudgetRequest& request);
  v1::ChangeResponse set_product(const v1::SetProductRequest& request);
  v1::RemoveProductResponse remove_product(const v1::ProductRequest& request);
  v1::ListProductsResponse list_products();
  v1::ListMembersResponse list_members(const v1::ListMembersRequest& request);
  v1::HistoryResponse history(const v1::HistoryRequest& request);

  v1::UsageResponse usage(const v1::UsageRequest& request);
  v1::WhyResponse why(const v1::WhyRequest& request);
  v1::ExportResponse config(const v1::ExportRequest& request);
  v1::ExportResponse header(const v1::HeaderRequest& request);
  v1::NeededResponse needed(const v1::NeededRequest& request);
  v1::UpgradeResponse preview_upgrade(const v1::UpgradeRequest& request);

  v1::Build start_build(const v1::BuildRequest& request);
  // Returns the state in which the build ended.
  v1::Build watch_build(const std::string& key, const BuildProgress& progress = {});
  v1::Build cancel_build(const std::string& key);
  v1::ListBuildsResponse list_builds(const v1::ListBuildsRequest& request);
  Download download(const v1::DownloadRequest& request);
  v1::ListKernelsResponse list_kernels();
  v1::ListTargetsResponse list_targets();
  v1::SizeResponse size(const v1::SizeRequest& request);
  v1::DiffResponse diff(const v1::DiffRequest& request);

  v1::Release create_release(const v1::CreateReleaseRequest& request);
  // With `files`, the release has those instead of the product's own. If the call is cut, it is rejoined.
  v1::Release create_release(v1::CreateReleaseRequest request, const std::vector<LocalFile>& files,
                             const CallProgress& progress = {});
  v1::Release retire_release(const v1::RetireReleaseRequest& request);
  v1::ListReleasesResponse list_releases(const v1::ListReleasesRequest& request);
  v1::CollectGarbageResponse collect_garbage();

 private:
  class Transport;
  std::unique_ptr<Transport> transport_;
};

}  // namespace opkiln::client
