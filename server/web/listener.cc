#include "server/web/listener.h"

#include <spdlog/spdlog.h>

#include <list>
#include <optional>
#include <thread>

#include "server/access/endpoint.h"
#include "server/base/refusal.h"
#include "server/web/connection.h"

namespace opkiln {
namespace {

using web::Connection;
using Clock = Connection::Clock;
using TlsContext = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

constexpr size_t kMaxConnections = 256;
// A connection that has waited for less is taken to be on a slow network, and does not make room.
constexpr auto kStall = std::chrono::milliseconds(500);
constexpr auto kPause = std::chrono::milliseconds(20);

TlsContext make_context(const TlsFiles& tls) {
  TlsContext owner(tls.enabled() ? SSL_CTX_new(TLS_server_method()) : nullptr, SSL_CTX_free);
  if (!tls.enabled()) return owner;
  SSL_CTX* context = owner.get();
  if (context == nullptr || SSL_CTX_use_certificate_chain_file(context, tls.certificate.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(context, tls.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      (!tls.client_ca.empty() && SSL_CTX_load_verify_file(context, tls.client_ca.c_str()) != 1)) {
    refuse(Error::Kind::kInvalid, "cannot serve HTTPS with {} and {}", tls.certificate, tls.key);
  }
  if (!tls.client_ca.empty())
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Without this, OpenSSL fails a browser that resumes a session in which it showed a certificate.
  constexpr unsigned char kSessions[] = "opkiln";
  SSL_CTX_set_session_id_context(context, kSessions, sizeof kSessions);
  return owner;
}

}  // namespace

// cpp-httplib binds, parses, routes and formats. The connections are ours.
class HttpListener::Server : public httplib::Server {
 public:
  Server(const TlsFiles& tls, const Limits& limits) : tls_(make_context(tls)), limits_(limits) {}

  ~Server() override {
    begin_drain();
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, *drain_end_, [&] { return open_.empty(); });
    for (Client& client : open_) client.connection.drop();
    changed_.wait(lock, [&] { return open_.empty(); });
    ended_.clear();
  }

  // Returns the port.
  int start(const Endpoint& endpoint) {
    // The default options would let a second server silently take half of the first one's connections.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_tcp_nodelay(true);
    const std::string host = endpoint.without_brackets();
    const int port = endpoint.port == 0                  ? bind_to_any_port(host)
                     : bind_to_port(host, endpoint.port) ? endpoint.port
                                                         : -1;
    if (port < 0) refuse(Error::Kind::kPrecondition, "cannot listen on {}:{}", endpoint.host, endpoint.port);
    listening_.emplace(svr_sock_);
    // cpp-httplib's own backlog is 5, and a connection past it waits a second to try again.
    ::listen(listening_->number(), SOMAXCONN);
    acceptor_ = std::jthread(std::bind_front(&Server::accept_all, this));
    return port;
  }

  void begin_drain() {
    if (drain_end_) return;
    drain_end_ = Clock::now() + std::chrono::seconds(limits_.drain_seconds);
    if (!acceptor_.joinable()) return;
    acceptor_.request_stop();
    shutdown(listening_->number(), SHUT_RDWR);
    acceptor_.join();
    const std::lock_guard lock(mutex_);
    for (Client& client : open_) {
      if (client.connection.in_header()) client.connection.drop();
    }
  }

 private:
  struct Client {
    Client(Descriptor socket, SSL_CTX* tls, const Limits& limits)
        : connection(std::move(socket), tls, limits.header_time(),
                     std::chrono::seconds(limits.idle_seconds)) {}
    Connection connection;
    std::jthread thread;
  };
  using Clients = std::list<Client>;

  void accept_all(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Descriptor socket(accept4(listening_->number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      std::unique_lock lock(mutex_);
      if (socket.number() < 0) {
        // Out of descriptors, perhaps.
        if (!stop.stop_requested()) make_room(lock);
        continue;
      }
      while (open_.size() >= kMaxConnections && !stop.stop_requested()) make_room(lock);
      try {
        Clients newcomer;
        Client& client = newcomer.emplace_back(std::move(socket), tls_.get(), limits_);
        client.thread = std::jthread(&Server::serve, this, newcomer.begin());
        open_.splice(open_.end(), newcomer);
      } catch (const std::exception& error) {
        spdlog::error("cannot take a connection: {}", error.what());
      }
      ended_.clear();
    }
  }

  void make_room(std::unique_lock<std::mutex>& lock) {
    const auto since = [](const Client& client) { return client.connection.stalled_since(); };
    const auto slowest = std::ranges::min_element(open_, {}, since);
    if (slowest != open_.end() && since(*slowest) < Clock::now() - kStall) slowest->connection.drop();
    changed_.wait_for(lock, kPause);
    ended_.clear();
  }

  void serve(Clients::iterator client) {
    Connection& connection = client->connection;
    try {
      bool closed = false;
      process_request(connection, /*close_connection=*/true, closed,
                      [&](httplib::Request&) { connection.end_header(); });
    } catch (const std::exception& error) {
      spdlog::error("cannot answer a request: {}", error.what());
    }
    connection.finish();
    const std::lock_guard lock(mutex_);
    ended_.clear();
    ended_.splice(ended_.end(), open_, client);
    changed_.notify_all();
  }

  const TlsContext tls_;
  const Limits limits_;
  std::optional<Descriptor> listening_;
  std::optional<Clock::time_point> drain_end_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Clients open_;
  Clients ended_;  // A thread cannot join itself, so it leaves that to the next.
  std::jthread acceptor_;
};

HttpListener::HttpListener(const std::string& address, const TlsFiles& tls, const Limits& limits,
                           const std::function<void(httplib::Server&)>& set_handlers)
    : server_(std::make_unique<Server>(tls, limits)) {
  const Endpoint endpoint(address);
  set_handlers(*server_);
  address_ = fmt::format("{}:{}", endpoint.host, server_->start(endpoint));
}

HttpListener::~HttpListener() = default;

void HttpListener::begin_drain() { server_->begin_drain(); }

}  // namespace opkiln
