#include "server/rpc/rpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>

#include "opkiln/v1/service.grpc.pb.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/libraries/bundle.h"
#include "server/rpc/call.h"
#include "server/rpc/heartbeat.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
// The header of an upload with many members is the largest request.
constexpr int kMaxRequestBytes = 32 << 20;
// Our client pings every 30 s during a call, which gRPC's default would take for abuse.
constexpr int kShortestPingMilliseconds = 10'000;
// Calls past the limit still need a thread on which to be refused, and so do health checks.
constexpr int kSpareThreads = 64;
// What may wait in memory for each upload. gRPC's own estimate grows to 100 MiB on a fast link; this much
// still allows 80 MB a second over a round trip of 50 ms.
constexpr int kWindowBytes = 4 << 20;

// The most that a call may send.
uint64_t bytes_of(const Members& members, bool with_external_files) {
  uint64_t bytes = 0;
  for (const v1::Member& member : members) {
    bytes += member.size();
    for (const v1::ExternalFile& file : member.external_files())
      bytes += with_external_files && !file.withheld() ? file.size() : 0;
  }
  return bytes;
}

uint64_t bytes_of(const v1::UploadRequest::Header& header) { return bytes_of(header.members(), true); }
uint64_t bytes_of(const v1::CheckRequest::Header& header) { return bytes_of(header.members(), false); }
uint64_t bytes_of(const v1::AwaitRequest::Header& header) {
  return bytes_of(header.release().members(), true) + bytes_of(header.check());
}

// Reads the header of a call with files, and calls `work` with it and the chunks that follow.
template <class Request, class Work>
auto with_files(Calls& calls, grpc::ServerContext* context, grpc::internal::ReaderInterface<Request>& reader,
                Work work) {
  const auto read = [&](Request& part) {
    return calls.within_idle_limit(context, [&] { return reader.Read(&part); });
  };
  Request first;
  if (!read(first) || !first.has_header()) refuse(Error::Kind::kInvalid, "the header must come first");
  if (const uint64_t bytes = bytes_of(first.header()); bytes > calls.limits().upload_bytes) {
    refuse(Error::Kind::kOverLimit, "the files take {} bytes, and this server's limit for one call is {}",
           with_commas(bytes), with_commas(calls.limits().upload_bytes));
  }
  return work(first.header(), [&](v1::FileChunk& chunk) {
    Request next;
    if (!read(next)) {
      if (context->IsCancelled()) refuse(Error::Kind::kCancelled, "the caller has gone");
      return false;
    }
    if (!next.has_chunk()) refuse(Error::Kind::kInvalid, "only chunks may follow the header");
    chunk.Swap(next.mutable_chunk());
    return true;
  });
}

std::shared_ptr<grpc::ServerCredentials> credentials_of(const TlsFiles& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({read_file(tls.key), read_file(tls.certificate)});
  if (!tls.client_ca.empty()) {
    options.pem_root_certs = read_file(tls.client_ca);
    options.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(options);
}

// Defines a call with one request and one response, whose `answer` can use `caller` and `request`.
#define OPKILN_UNARY(Method, Request, Response, answer)                                                  \
  grpc::Status Method(grpc::ServerContext* context, const v1::Request* received, v1::Response* response) \
      override {                                                                                         \
    return calls_.serve(#Method, context,                                                                \
                        [&, &request = *received](const Caller& caller) { *response = (answer); });      \
  }

class Service final : public v1::Opkiln::Service {
 public:
  Service(Fleet& fleet, BuildQueue& builds, const Access& access, const Limits& limits)
      : fleet_(fleet), builds_(builds), calls_(access, limits) {}

  OPKILN_UNARY(FindMissingFiles, FindMissingFilesRequest, FindMissingFilesResponse,
               fleet_.find_missing_files(caller, request))
  OPKILN_UNARY(RemoveMembers, RemoveMembersRequest, ChangeResponse, fleet_.remove_members(caller, request))
  OPKILN_UNARY(Pin, PinRequest, ChangeResponse, fleet_.pin(caller, request))
  OPKILN_UNARY(SetBudget, SetBudgetRequest, ChangeResponse, fleet_.set_budget(caller, request))
  OPKILN_UNARY(SetProduct, SetProductRequest, ChangeResponse, fleet_.set_product(caller, request))
  OPKILN_UNARY(RemoveProduct, ProductRequest, RemoveProductResponse, fleet_.remove_product(caller, request))
  OPKILN_UNARY(ListProducts, ListProductsRequest, ListProductsResponse, fleet_.list_products(caller, request))
  OPKILN_UNARY(ListMembers, ListMembersRequest, ListMembersResponse, fleet_.list_members(caller, request))
  OPKILN_UNARY(GetHistory, HistoryRequest, HistoryResponse, fleet_.history(caller, request))
  OPKILN_UNARY(GetUsage, UsageRequest, UsageResponse, fleet_.usage(caller, request))
  OPKILN_UNARY(Why, WhyRequest, WhyResponse, fleet_.why(caller, request))
  OPKILN_UNARY(GetConfig, ExportRequest, ExportResponse, fleet_.config(caller, request))
  OPKILN_UNARY(GetHeader, HeaderRequest, ExportResponse, fleet_.header(caller, request))
  OPKILN_UNARY(Needed, NeededRequest, NeededResponse, fleet_.needed(caller, request))
  OPKILN_UNARY(PreviewUpgrade, UpgradeRequest, UpgradeResponse, fleet_.preview_upgrade(caller, request))
  OPKILN_UNARY(StartBuild, BuildRequest, Build, fleet_.start_build(caller, request))
  OPKILN_UNARY(CancelBuild, BuildKey, Build, builds_.cancel(caller, request.key()))
  OPKILN_UNARY(ListBuilds, ListBuildsRequest, ListBuildsResponse, builds_.list(caller, request.limit()))
  OPKILN_UNARY(ListKernels, ListKernelsRequest, ListKernelsResponse, fleet_.kernels(caller, request))
  OPKILN_UNARY(ListTargets, ListTargetsRequest, ListTargetsResponse, fleet_.targets(caller, request))
  OPKILN_UNARY(GetSize, SizeRequest, SizeResponse, fleet_.size(caller, request))
  OPKILN_UNARY(Diff, DiffRequest, DiffResponse, fleet_.diff(caller, request))
  OPKILN_UNARY(CreateRelease, CreateReleaseRequest, Release, fleet_.create_release(caller, request))
  OPKILN_UNARY(RetireRelease, RetireReleaseRequest, Release, fleet_.retire_release(caller, request))
  OPKILN_UNARY(ListReleases, ListReleasesRequest, ListReleasesResponse, fleet_.list_releases(caller, request))
  OPKILN_UNARY(CollectGarbage, CollectGarbageRequest, CollectGarbageResponse,
               fleet_.collect_garbage(caller, request))

  grpc::Status Upload(grpc::ServerContext* context, grpc::ServerReader<v1::UploadRequest>* reader,
                      v1::ChangeResponse* response) override {
    return calls_.serve("Upload", context, [&](const Caller& caller) {
      *response =
          with_files(calls_, context, *reader, std::bind_front(&Fleet::upload, &fleet_, std::cref(caller)));
    });
  }

  grpc::Status Check(grpc::ServerContext* context, grpc::ServerReader<v1::CheckRequest>* reader,
                     v1::CheckResponse* response) override {
    return calls_.serve("Check", context, [&](const Caller& caller) {
      *response =
          with_files(calls_, context, *reader, std::bind_front(&Fleet::check, &fleet_, std::cref(caller)));
    });
  }

  grpc::Status WatchBuild(grpc::ServerContext* context, const v1::BuildKey* request,
                          grpc::ServerWriter<v1::Build>* writer) override {
    const auto report = [&](const v1::Build& build) { write(context, *writer, build); };
    return calls_.serve("WatchBuild", context,
                        [&](const Caller& caller) { builds_.watch(caller, request->key(), report); });
  }

  grpc::Status Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* writer) override {
    return calls_.serve("Download", context, [&](const Caller& caller) {
      Bundle bundle =
          request->reports_progress()
              ? fleet_.download(
                    Heartbeat(caller, progress_to<v1::DownloadResponse>(context, *writer)).caller(), *request)
              : fleet_.download(caller, *request);
      v1::DownloadResponse part;
      part.set_digest(bundle.digest);
      part.mutable_manifest()->Swap(&bundle.manifest);
      for (size_t sent = 0; sent < bundle.archive.size(); sent += kChunkBytes, part.Clear()) {
        part.set_data(bundle.archive.substr(sent, kChunkBytes));
        write(context, *writer, part);
      }
    });
  }

  grpc::Status Await(grpc::ServerContext* context,
                     grpc::ServerReaderWriter<v1::AwaitResponse, v1::AwaitRequest>* stream) override {
    return calls_.serve("Await", context, [&](const Caller& caller) {
      const auto work = [&](const v1::AwaitRequest::Header& call, const ChunkSource& chunks) {
        return answer(Heartbeat(caller, progress_to<v1::AwaitResponse>(context, *stream)).caller(), call,
                      chunks);
      };
      write(context, *stream, with_files(calls_, context, *stream, work));
    });
  }

 private:
  v1::AwaitResponse answer(const Caller& caller, const v1::AwaitRequest::Header& call,
                           const ChunkSource& chunks) {
    v1::AwaitResponse response;
    if (call.has_release()) {
      *response.mutable_release() = fleet_.create_release(caller, call.release(), chunks);
    } else if (call.has_check()) {
      *response.mutable_check() = fleet_.check(caller, call.check(), chunks);
    } else if (call.has_size()) {
      *response.mutable_size() = fleet_.size(caller, call.size());
    } else if (call.has_diff()) {
      *response.mutable_diff() = fleet_.diff(caller, call.diff());
    } else {
      refuse(Error::Kind::kInvalid, "the header names no call");
    }
    return response;
  }

  template <class Response>
  Caller::Listener progress_to(grpc::ServerContext* context,
                               grpc::internal::WriterInterface<Response>& writer) {
    return [this, context, &writer](const std::string& progress) {
      Response response;
      response.set_progress(progress);
      write(context, writer, response);
    };
  }

  template <class Response>
  void write(grpc::ServerContext* context, grpc::internal::WriterInterface<Response>& writer,
             const Response& response) {
    if (!calls_.within_idle_limit(context, [&] { return writer.Write(response); })) {
      refuse(Error::Kind::kCancelled, "the caller has gone");
    }
  }

  Fleet& fleet_;
  BuildQueue& builds_;
  Calls calls_;
};

}  // namespace

struct RpcServer::Parts {
  Service service;
  std::chrono::seconds drain_time;
  std::unique_ptr<grpc::Server> server;
};

RpcServer::RpcServer(const std::string& address, Fleet& fleet, BuildQueue& builds, const Access& access,
                     const Limits& limits)
    : parts_(new Parts{{fleet, builds, access, limits}, std::chrono::seconds(limits.drain_seconds)}) {
  access.check_listener(address);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, credentials_of(access.tls()), &port);
  // Otherwise a second server would silently take half of the first one's connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kShortestPingMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, static_cast<int>(limits.idle_seconds * 1000));
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                             static_cast<int>(limits.header_time() / std::chrono::milliseconds(1)));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kWindowBytes);
  builder.SetResourceQuota(
      grpc::ResourceQuota().SetMaxThreads(static_cast<int>(limits.calls) + kSpareThreads));
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(&parts_->service);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) {
    throw std::runtime_error("cannot listen on " + address +
                             (access.tls().enabled() ? ", or cannot use the TLS files" : ""));
  }
  parts_->server->GetHealthCheckService()->SetServingStatus(v1::Opkiln::service_full_name(), true);
  address_ = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

RpcServer::~RpcServer() {
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + parts_->drain_time);
}

}  // namespace opkiln
