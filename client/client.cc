#include "client/client.h"

#include <map>
#include <random>

#include <fmt/core.h>

#include "client/payload.h"
#include "client/transport.h"
#include "support/sha256.h"

namespace opkiln::client {
namespace {

// `files` is by digest.
template <class Request>
void write_chunks(grpc::internal::WriterInterface<Request>& writer,
                  const std::map<std::string, const Payload*>& files, const SendProgress& progress) {
  uint64_t sent = 0, total = 0;
  for (const auto& [digest, payload] : files) total += payload->size;
  if (progress) progress(sent, total);
  Request request;
  const auto write = [&](std::string_view chunk) {
    request.mutable_chunk()->mutable_data()->assign(chunk);
    if (!writer.Write(request)) return false;
    if (progress) progress(sent += chunk.size(), total);
    return true;
  };
  for (const auto& [digest, payload] : files) {
    request.mutable_chunk()->set_digest(digest);
    if (!payload->for_each_chunk(write)) return;
  }
}

// Sends `first`, and then the files that the server lacks. `call(send)` makes the call, in which
// `send(writer)` writes.
template <class Request, class Transport, class Call>
auto send_files(Transport& transport, const Call& call, const std::string& product, const Request& first,
                const Payloads& payloads, const SendProgress& progress) {
  const auto attempt = [&] {
    const auto answer = transport.call_once(&Stub::FindMissingFiles, payloads.question(product));
    std::map<std::string, const Payload*> missing;
    for (const std::string& digest : answer.digests()) {
      const Payload* payload = missing[digest] = &payloads.at(digest);
      if (answer.refuses_weights()) payload->check_has_no_weights();
    }
    return call([&](grpc::internal::WriterInterface<Request>& writer) {
      if (writer.Write(first)) write_chunks(writer, missing, progress);
    });
  };
  try {
    return transport.retrying(attempt);
  } catch (const CallError& error) {
    if (error.code() != grpc::ABORTED) throw;
    return transport.retrying(attempt);  // The server collected a file between the question and the upload.
  }
}

v1::AwaitResponse await(auto& transport, const v1::AwaitRequest& only, const CallProgress& progress = {}) {
  return transport.retrying(
      [&] { return transport.await([&](auto& writer) { writer.Write(only); }, progress); });
}

v1::BuildKey build_key(const std::string& key) {
  v1::BuildKey request;
  request.set_key(key);
  return request;
}

}  // namespace

Client::Client(Connection connection) : transport_(std::make_unique<Transport>(std::move(connection))) {}

Client::~Client() = default;

v1::ChangeResponse Client::upload(v1::UploadRequest::Header header, const std::vector<LocalFile>& files,
                                  const SendProgress& progress) {
  const Payloads payloads(files, /*sends_external=*/true);
  header.mutable_members()->MergeFrom(payloads.members());
  v1::UploadRequest first;
  *first.mutable_header() = std::move(header);
  const auto call = [&](const auto& send) { return transport_->write(&Stub::Upload, send); };
  return send_files(*transport_, call, first.header().product(), first, payloads, progress);
}

v1::CheckResponse Client::check(v1::CheckRequest::Header header, const std::vector<LocalFile>& files,
                                const SendProgress& progress, const CallProgress& waiting) {
  const std::string product = header.has_release()   ? header.release().substr(0, header.release().find('@'))
                              : header.has_product() ? header.product()
                                                     : header.live_releases_of();
  const Payloads payloads(files, /*sends_external=*/false);
  header.mutable_members()->MergeFrom(payloads.members());
  v1::AwaitRequest first;
  *first.mutable_header()->mutable_check() = std::move(header);
  const auto call = [&](const auto& send) { return transport_->await(send, waiting); };
  return send_files(*transport_, call, product, first, payloads, progress).check();
}

v1::Release Client::create_release(v1::CreateReleaseRequest request, const std::vector<LocalFile>& files,
                                   const CallProgress& progress) {
  std::random_device random;
  if (request.request_key().empty())
    request.set_request_key(fmt::format("{:08x}{:08x}{:08x}", random(), random(), random()));
  const std::string product = request.release().substr(0, request.release().find('@'));
  const Payloads payloads(files, /*sends_external=*/true);
  request.mutable_members()->MergeFrom(payloads.members());
  v1::AwaitRequest first;
  *first.mutable_header()->mutable_release() = std::move(request);
  if (files.empty()) return await(*transport_, first, progress).release();
  const auto call = [&](const auto& send) { return transport_->await(send, progress); };
  return send_files(*transport_, call, product, first, payloads, {}).release();
}

v1::Release Client::create_release(const v1::CreateReleaseRequest& request) {
  return create_release(request, {});
}

v1::SizeResponse Client::size(const v1::SizeRequest& request) {
  v1::AwaitRequest first;
  *first.mutable_header()->mutable_size() = request;
  return await(*transport_, first).size();
}

v1::DiffResponse Client::diff(const v1::DiffRequest& request) {
  v1::AwaitRequest first;
  *first.mutable_header()->mutable_diff() = request;
  return await(*transport_, first).diff();
}

v1::Build Client::watch_build(const std::string& key, const BuildProgress& progress) {
  v1::Build last;
  const auto receive = [&](v1::Build& build) {
    last.Swap(&build);
    if (progress) progress(last);
  };
  transport_->retrying([&] { transport_->read(&Stub::WatchBuild, build_key(key), receive); });
  return last;
}

Download Client::download(const v1::DownloadRequest& request) {
  Download download;
  const auto receive = [&](v1::DownloadResponse& part) {
    if (part.has_manifest()) {
      download.archive.clear();
      download.manifest.Swap(part.mutable_manifest());
      download.digest = part.digest();
    }
    download.archive += part.data();
  };
  v1::DownloadRequest patient = request;
  patient.set_reports_progress(true);
  transport_->retrying([&] { transport_->read(&Stub::Download, patient, receive); });
  if (sha256(download.archive) != download.digest)
    throw CallError(grpc::DATA_LOSS, "the download does not match its digest");
  return download;
}

v1::Build Client::cancel_build(const std::string& key) {
  return transport_->call(&Stub::CancelBuild, build_key(key));
}

v1::ListProductsResponse Client::list_products() { return transport_->call(&Stub::ListProducts, {}); }

v1::ListKernelsResponse Client::list_kernels() { return transport_->call(&Stub::ListKernels, {}); }

v1::ListTargetsResponse Client::list_targets() { return transport_->call(&Stub::ListTargets, {}); }

v1::CollectGarbageResponse Client::collect_garbage() { return transport_->call(&Stub::CollectGarbage, {}); }

// A repeat of these two would be refused if the first had taken effect.
v1::ChangeResponse Client::remove_members(const v1::RemoveMembersRequest& request) {
  return transport_->call_once(&Stub::RemoveMembers, request);
}

v1::RemoveProductResponse Client::remove_product(const v1::ProductRequest& request) {
  return transport_->call_once(&Stub::RemoveProduct, request);
}

#define OPKILN_UNARY(name, Method, Request, Response) \
  v1::Response Client::name(const v1::Request& request) { return transport_->call(&Stub::Method, request); }

OPKILN_UNARY(pin, Pin, PinRequest, ChangeResponse)
OPKILN_UNARY(set_budget, SetBudget, SetBudgetRequest, ChangeResponse)
OPKILN_UNARY(set_product, SetProduct, SetProductRequest, ChangeResponse)
OPKILN_UNARY(list_members, ListMembers, ListMembersRequest, ListMembersResponse)
OPKILN_UNARY(history, GetHistory, HistoryRequest, HistoryResponse)
OPKILN_UNARY(usage, GetUsage, UsageRequest, UsageResponse)
OPKILN_UNARY(why, Why, WhyRequest, WhyResponse)
OPKILN_UNARY(config, GetConfig, ExportRequest, ExportResponse)
OPKILN_UNARY(header, GetHeader, HeaderRequest, ExportResponse)
OPKILN_UNARY(needed, Needed, NeededRequest, NeededResponse)
OPKILN_UNARY(preview_upgrade, PreviewUpgrade, UpgradeRequest, UpgradeResponse)
OPKILN_UNARY(start_build, StartBuild, BuildRequest, Build)
OPKILN_UNARY(list_builds, ListBuilds, ListBuildsRequest, ListBuildsResponse)
OPKILN_UNARY(retire_release, RetireRelease, RetireReleaseRequest, Release)
OPKILN_UNARY(list_releases, ListReleases, ListReleasesRequest, ListReleasesResponse)

}  // namespace opkiln::client
