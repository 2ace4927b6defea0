#include "client/transport.h"

#include <fmt/core.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <random>
#include <thread>

#include "client/proxy.h"

namespace opkiln::client {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kFirstPause = 200ms, kLongestPause = 5s;
// A ping finds a server that vanished during a long wait for a build.
constexpr int kPingMilliseconds = 30'000;
constexpr int kReconnectMilliseconds = 100;

std::shared_ptr<grpc::ChannelCredentials> credentials_of(const Connection& connection) {
  if (connection.tls_certificate.empty() != connection.tls_key.empty()) {
    throw std::runtime_error("a client's certificate and its key go together");
  }
  if (!connection.tls && connection.tls_ca.empty() && connection.tls_key.empty())
    return grpc::InsecureChannelCredentials();
  const auto content = [](const std::string& path) { return path.empty() ? "" : read_file(path); };
  const char* trusted = std::getenv("SSL_CERT_FILE");
  return grpc::SslCredentials(
      {content(connection.tls_ca.empty() && trusted != nullptr ? trusted : connection.tls_ca),
       content(connection.tls_key), content(connection.tls_certificate)});
}

std::shared_ptr<grpc::Channel> open_channel(const Connection& connection) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 10 * kReconnectMilliseconds);
  if (const std::string proxy = proxy_for(connection.address); proxy.empty()) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  } else {
    arguments.SetString(GRPC_ARG_HTTP_PROXY, proxy);
  }
  return grpc::CreateCustomChannel(connection.address, credentials_of(connection), arguments);
}

// What a proxy between us and the server seems to have done, from gRPC's words for it; or null.
const char* proxy_fault(const std::string& message) {
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  if (says("status: 413") || says("RST_STREAM with error code 0"))
    return "a proxy seems to refuse a call of this size; for nginx, set client_max_body_size 0";
  if (says("status: 504"))
    return "a proxy gave up waiting for the server; for nginx, raise grpc_read_timeout";
  if (says("status: 502") || says("status: 503")) return "a proxy answered, and cannot reach the server";
  if (says("RST_STREAM")) return "a proxy seems to have cut the call; check its limits on size and time";
  if (says("http2 header with status") || says("http1.x server"))
    return "what answered is a web server or a proxy that does not pass gRPC on";
  return nullptr;
}

}  // namespace

Client::Transport::Transport(Connection connection)
    : connection_(std::move(connection)),
      tokens_(connection_),
      channel_(open_channel(connection_)),
      stub_(channel_) {}

std::unique_ptr<grpc::ClientContext> Client::Transport::new_context() {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + connection_.timeout);
  if (const std::string token = tokens_.current(); !token.empty())
    context->AddMetadata("authorization", "Bearer " + token);
  return context;
}

void Client::Transport::require_ok(const grpc::Status& status, const grpc::ClientContext& context) const {
  if (status.ok()) return;
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto id = trailers.find("x-request-id");
  // gRPC itself cancels the calls that reach a server while it stops.
  // A proxy that is reloaded or loses patience resets them.
  const bool dropped = id == trailers.end() &&
                       (status.error_code() == grpc::CANCELLED ||
                        status.error_message().find("RST_STREAM with error code 2") != std::string::npos);
  const grpc::StatusCode code = dropped ? grpc::UNAVAILABLE : status.error_code();
  std::string message = status.error_message();
  if (code == grpc::DEADLINE_EXCEEDED) {
    message = fmt::format("no answer from {} within {} s", connection_.address, connection_.timeout.count());
  } else if (const char* fault = id == trailers.end() ? proxy_fault(message) : nullptr) {
    message = fmt::format("{}: {} ({})", connection_.address, fault, message);
  } else if (code == grpc::UNAVAILABLE && id == trailers.end()) {
    message =
        fmt::format("no answer from a server at {} (is it running, and are the TLS options its own?): {}",
                    connection_.address, message);
  } else if (code == grpc::INTERNAL && id != trailers.end()) {
    message += fmt::format(" (request {})", std::string_view(id->second.data(), id->second.size()));
  }
  throw CallError(code, message);
}

bool Client::Transport::pause_for_retry(const CallError& error, unsigned retries_so_far) const {
  if (error.code() != grpc::UNAVAILABLE || retries_so_far >= connection_.retries) return false;
  const auto pause = std::min(kFirstPause * (1 << std::min(retries_so_far, 8U)), kLongestPause);
  // Jobs that lost a server together should not come back together.
  std::random_device random;
  const auto until = std::chrono::time_point_cast<std::chrono::system_clock::duration>(
      std::chrono::system_clock::now() + pause * std::uniform_real_distribution(0.8, 1.2)(random));
  // A channel that nobody waits on takes seconds to notice that the server is back.
  channel_->WaitForConnected(until);
  std::this_thread::sleep_until(until);
  return true;
}

}  // namespace opkiln::client
