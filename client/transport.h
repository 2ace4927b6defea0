// The three shapes of call that the client makes. Only client.cc includes this, as gRPC is slow to compile.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "client/client.h"
#include "opkiln/v1/service.grpc.pb.h"

namespace opkiln::client {

using Stub = v1::Opkiln::Stub;

class Client::Transport {
 public:
  explicit Transport(Connection connection) : connection_(std::move(connection)), stub_(open_channel()) {}

  template <class Request, class Response>
  Response call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    Response response;
    require_ok((stub_.*method)(new_context().get(), request, &response));
    return response;
  }

  // `receive(Response&)` sees each message.
  template <class Request, class Response, class Receive>
  void read(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                          const Request&),
            const Request& request, Receive receive) {
    const auto context = new_context();
    const auto reader = (stub_.*method)(context.get(), request);
    for (Response response; reader->Read(&response);) receive(response);
    require_ok(reader->Finish());
  }

  // `send(ClientWriter<Request>&)` may return early when a write fails: the status then tells why.
  template <class Request, class Response, class Send>
  Response write(std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*,
                                                                              Response*),
                 Send send) {
    const auto context = new_context();
    Response response;
    const auto writer = (stub_.*method)(context.get(), &response);
    send(*writer);
    writer->WritesDone();
    require_ok(writer->Finish());
    return response;
  }

 private:
  std::shared_ptr<grpc::Channel> open_channel() const {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    // CI machines often set http_proxy, and a proxy's loopback is not this machine's.
    for (const char* loopback : {"127.", "localhost:", "[::1]"}) {
      if (connection_.address.starts_with(loopback)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    }
    return grpc::CreateCustomChannel(connection_.address, grpc::InsecureChannelCredentials(), arguments);
  }

  std::unique_ptr<grpc::ClientContext> new_context() const {
    auto context = std::make_unique<grpc::ClientContext>();
    if (!connection_.token.empty()) context->AddMetadata("authorization", "Bearer " + connection_.token);
    return context;
  }

  void require_ok(const grpc::Status& status) const {
    if (status.ok()) return;
    const bool unreachable = status.error_code() == grpc::UNAVAILABLE;
    throw CallError(status.error_code(), unreachable ? "no answer from a server at " + connection_.address +
                                                           ": " + status.error_message()
                                                     : status.error_message());
  }

  const Connection connection_;
  Stub stub_;
};

}  // namespace opkiln::client
