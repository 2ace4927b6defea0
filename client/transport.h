// The three shapes of call that the client makes. Only the library's sources include this, as gRPC is slow to
// compile.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include "client/client.h"
#include "client/token_source.h"
#include "opkiln/v1/service.grpc.pb.h"

namespace opkiln::client {

using Stub = v1::Opkiln::Stub;

class Client::Transport {
 public:
  explicit Transport(Connection connection);

  // Repeats `attempt` while the server is unavailable. It must do no harm if an earlier one took effect.
  template <class Attempt>
  auto retrying(Attempt attempt) {
    for (unsigned retries = 0;; ++retries) {
      try {
        return attempt();
      } catch (const CallError& error) {
        if (!pause_for_retry(error, retries)) throw;
      }
    }
  }

  template <class Request, class Response>
  Response call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    return retrying([&] { return call_once(method, request); });
  }

  template <class Request, class Response>
  Response call_once(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                     const Request& request) {
    const auto context = new_context();
    Response response;
    require_ok((stub_.*method)(context.get(), request, &response), *context);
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
    require_ok(reader->Finish(), *context);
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
    require_ok(writer->Finish(), *context);
    return response;
  }

  // Sends as `write` does, and returns the last message. `report` gets the progress before it.
  template <class Send>
  v1::AwaitResponse await(Send send, const CallProgress& report) {
    const auto context = new_context();
    const auto stream = stub_.Await(context.get());
    send(*stream);
    stream->WritesDone();
    v1::AwaitResponse last;
    for (v1::AwaitResponse next; stream->Read(&next); last.Swap(&next)) {
      if (next.has_progress() && report) report(next.progress());
    }
    require_ok(stream->Finish(), *context);
    return last;
  }

 private:
  std::unique_ptr<grpc::ClientContext> new_context();
  void require_ok(const grpc::Status& status, const grpc::ClientContext& context) const;
  bool pause_for_retry(const CallError& error, unsigned retries_so_far) const;

  const Connection connection_;
  TokenSource tokens_;
  const std::shared_ptr<grpc::Channel> channel_;
  Stub stub_;
};

}  // namespace opkiln::client
