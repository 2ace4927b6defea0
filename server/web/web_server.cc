#include "server/web/web_server.h"

#include <httplib.h>

#include <charconv>
#include <future>

#include "server/access/access.h"
#include "server/common.h"
#include "server/web/exchange.h"
#include "support/text.h"

namespace opkiln {
namespace {

// A connection holds a thread even while it is idle, and a browser opens six.
constexpr size_t kThreads = 32;

const httplib::Headers kHeadersOfAll{
    {"Cache-Control", "private, no-cache"},
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"}};

struct Endpoint {
  explicit Endpoint(const std::string& address) {
    const size_t colon = address.rfind(':');
    const auto [end, error] =
        std::from_chars(address.data() + (colon + 1), address.data() + address.size(), port);
    if (colon == std::string::npos || colon == 0 || error != std::errc() || *end != '\0') {
      refuse(Error::Kind::kInvalid, "'{}' is not HOST:PORT", printable(address));
    }
    host = address.substr(0, colon);
  }

  std::string without_brackets() const {
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  }

  std::string host;
  uint16_t port = 0;
};

std::unique_ptr<httplib::Server> make_server(const TlsFiles& tls) {
  if (!tls.enabled()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(tls.certificate.c_str(), tls.key.c_str(),
                                                     tls.client_ca.empty() ? nullptr : tls.client_ca.c_str());
  if (!server->is_valid()) {
    refuse(Error::Kind::kInvalid, "cannot serve HTTPS with {} and {}", tls.certificate, tls.key);
  }
  // Without a context, OpenSSL fails a browser that resumes a session in which it showed a certificate.
  constexpr unsigned char kContext[] = "opkiln";
  SSL_CTX_set_session_id_context(server->ssl_context(), kContext, sizeof kContext);
  return server;
}

// Returns the port.
int bind(httplib::Server& server, const Endpoint& endpoint) {
  // The default options would let a second server silently take half of the first one's connections.
  socket_t listener = INVALID_SOCKET;
  server.set_socket_options([&](socket_t socket) {
    const int on = 1;
    setsockopt(listener = socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  int port = endpoint.port;
  if (port == 0) {
    port = server.bind_to_any_port(endpoint.without_brackets());
  } else if (!server.bind_to_port(endpoint.without_brackets(), port)) {
    port = -1;
  }
  server.set_socket_options(nullptr);
  if (port < 0) refuse(Error::Kind::kPrecondition, "cannot listen on {}:{}", endpoint.host, endpoint.port);
  // cpp-httplib's own backlog is 5, and a connection past it waits a second to try again.
  listen(listener, SOMAXCONN);
  return port;
}

}  // namespace

struct WebServer::Parts {
  std::unique_ptr<httplib::Server> server;
  std::future<bool> serving;
};

WebServer::WebServer(const std::string& address, const Access& access, Fleet& fleet, BuildQueue& builds) {
  const Endpoint endpoint(address);
  access.check_listener(address);
  parts_ = std::make_unique<Parts>(Parts{make_server(access.tls())});
  httplib::Server& server = *parts_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_default_headers(kHeadersOfAll).set_tcp_nodelay(true);
  // No request's body is ever read, so none may be taken for a next request.
  server.set_keep_alive_max_count(1);
  server.set_pre_routing_handler([services = web::Services{access, fleet, builds}](
                                     const httplib::Request& request, httplib::Response& response) {
    // An ETag is the hash of the bytes sent. cpp-httplib would cut or compress them unless these are gone.
    auto& changeable = const_cast<httplib::Request&>(request);
    changeable.ranges.clear();
    changeable.headers.erase("Accept-Encoding");
    web::exchange(services, request, response);
    return httplib::Server::HandlerResponse::Handled;
  });

  const int port = bind(server, endpoint);
  url_ = fmt::format("{}://{}:{}/", access.tls().enabled() ? "https" : "http", endpoint.host, port);
  parts_->serving = std::async(std::launch::async, [&server] { return server.listen_after_bind(); });
  // Until it runs, `stop` would do nothing.
  while (!server.is_running() &&
         parts_->serving.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
}

WebServer::~WebServer() {
  parts_->server->stop();
  parts_->serving.wait();
}

}  // namespace opkiln
