#include "server/rpc/rpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "opkiln/v1/service.grpc.pb.h"
#include "server/build/bundle.h"
#include "server/fleet/fleet.h"
#include "server/rpc/call.h"

namespace opkiln {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
// The header of an upload with many members is the largest request.
constexpr int kMaxRequestBytes = 32 << 20;
constexpr auto kDrainTime = std::chrono::seconds(10);

Abandoned abandonment_of(grpc::ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

// Reads the header of an upload or a check, and calls `work` with it and the chunks that follow.
template <class Request, class Work>
auto with_files(grpc::ServerReader<Request>& reader, Work work) {
  Request first;
  if (!reader.Read(&first) || !first.has_header())
    refuse(Error::Kind::kInvalid, "the header must come first");
  return work(first.header(), [&reader](v1::FileChunk& chunk) {
    Request next;
    if (!reader.Read(&next)) return false;
    if (!next.has_chunk()) refuse(Error::Kind::kInvalid, "only chunks may follow the header");
    chunk.Swap(next.mutable_chunk());
    return true;
  });
}

// Defines a call with one request and one response, whose `answer` can use `request` and `context`.
#define OPKILN_UNARY(Method, Request, Response, answer)                                           \
  grpc::Status Method([[maybe_unused]] grpc::ServerContext* context, const v1::Request* received, \
                      v1::Response* response) override {                                          \
    return serve_call(#Method, [&, &request = *received] { *response = (answer); });              \
  }

class Service final : public v1::Opkiln::Service {
 public:
  Service(Fleet& fleet, BuildQueue& builds) : fleet_(fleet), builds_(builds) {}

  OPKILN_UNARY(FindMissingFiles, FindMissingFilesRequest, FindMissingFilesResponse,
               fleet_.find_missing_files(request))
  OPKILN_UNARY(RemoveMembers, RemoveMembersRequest, ChangeResponse, fleet_.remove_members(request))
  OPKILN_UNARY(Pin, PinRequest, ChangeResponse, fleet_.pin(request))
  OPKILN_UNARY(SetBudget, SetBudgetRequest, ChangeResponse, fleet_.set_budget(request))
  OPKILN_UNARY(RemoveProduct, ProductRequest, RemoveProductResponse, fleet_.remove_product(request))
  OPKILN_UNARY(ListProducts, ListProductsRequest, ListProductsResponse, fleet_.list_products(request))
  OPKILN_UNARY(ListMembers, ListMembersRequest, ListMembersResponse, fleet_.list_members(request))
  OPKILN_UNARY(GetHistory, HistoryRequest, HistoryResponse, fleet_.history(request))
  OPKILN_UNARY(GetUsage, UsageRequest, UsageResponse, fleet_.usage(request))
  OPKILN_UNARY(Why, WhyRequest, WhyResponse, fleet_.why(request))
  OPKILN_UNARY(GetConfig, ExportRequest, ExportResponse, fleet_.config(request))
  OPKILN_UNARY(GetHeader, HeaderRequest, ExportResponse, fleet_.header(request))
  OPKILN_UNARY(Needed, NeededRequest, NeededResponse, fleet_.needed(request))
  OPKILN_UNARY(StartBuild, BuildRequest, Build, fleet_.start_build(request))
  OPKILN_UNARY(CancelBuild, BuildKey, Build, builds_.cancel(request.key()))
  OPKILN_UNARY(ListBuilds, ListBuildsRequest, ListBuildsResponse, builds_.list(request.limit()))
  OPKILN_UNARY(ListKernels, ListKernelsRequest, ListKernelsResponse, fleet_.kernels(request))
  OPKILN_UNARY(ListTargets, ListTargetsRequest, ListTargetsResponse, fleet_.targets(request))
  OPKILN_UNARY(GetSize, SizeRequest, SizeResponse, fleet_.size(request, abandonment_of(context)))
  OPKILN_UNARY(Diff, DiffRequest, DiffResponse, fleet_.diff(request, abandonment_of(context)))
  OPKILN_UNARY(CreateRelease, CreateReleaseRequest, Release,
               fleet_.create_release(request, abandonment_of(context)))
  OPKILN_UNARY(RetireRelease, RetireReleaseRequest, Release, fleet_.retire_release(request))
  OPKILN_UNARY(ListReleases, ListReleasesRequest, ListReleasesResponse, fleet_.list_releases(request))
  OPKILN_UNARY(CollectGarbage, CollectGarbageRequest, CollectGarbageResponse, fleet_.collect_garbage(request))

  grpc::Status Upload(grpc::ServerContext*, grpc::ServerReader<v1::UploadRequest>* reader,
                      v1::ChangeResponse* response) override {
    return serve_call("Upload",
                      [&] { *response = with_files(*reader, std::bind_front(&Fleet::upload, &fleet_)); });
  }

  grpc::Status Check(grpc::ServerContext*, grpc::ServerReader<v1::CheckRequest>* reader,
                     v1::CheckResponse* response) override {
    return serve_call("Check",
                      [&] { *response = with_files(*reader, std::bind_front(&Fleet::check, &fleet_)); });
  }

  grpc::Status WatchBuild(grpc::ServerContext* context, const v1::BuildKey* request,
                          grpc::ServerWriter<v1::Build>* writer) override {
    const auto report = [&](const v1::Build& build) { writer->Write(build); };
    return serve_call("WatchBuild", [&] { builds_.watch(request->key(), report, abandonment_of(context)); });
  }

  grpc::Status Download(grpc::ServerContext* context, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* writer) override {
    return serve_call("Download", [&] {
      Bundle bundle = fleet_.download(*request, abandonment_of(context));
      v1::DownloadResponse part;
      part.set_digest(bundle.digest);
      part.mutable_manifest()->Swap(&bundle.manifest);
      for (size_t sent = 0; sent < bundle.archive.size(); sent += kChunkBytes, part.Clear()) {
        part.set_data(bundle.archive.substr(sent, kChunkBytes));
        if (!writer->Write(part)) refuse(Error::Kind::kCancelled, "the caller has gone");
      }
    });
  }

 private:
  Fleet& fleet_;
  BuildQueue& builds_;
};

}  // namespace

struct RpcServer::Parts {
  Parts(Fleet& fleet, BuildQueue& builds) : service(fleet, builds) {}
  Service service;
  std::unique_ptr<grpc::Server> server;
};

RpcServer::RpcServer(const std::string& address, Fleet& fleet, BuildQueue& builds)
    : parts_(std::make_unique<Parts>(fleet, builds)) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
  // Otherwise a second server would silently take half of the first one's connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(&parts_->service);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) throw std::runtime_error("cannot listen on " + address);
  parts_->server->GetHealthCheckService()->SetServingStatus(v1::Opkiln::service_full_name(), true);
  address_ = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

RpcServer::~RpcServer() { parts_->server->Shutdown(std::chrono::system_clock::now() + kDrainTime); }

}  // namespace opkiln
