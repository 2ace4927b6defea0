#include "server/web/web_server.h"

#include <httplib.h>

#include "server/access/access.h"
#include "server/base/refusal.h"
#include "server/web/exchange.h"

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

}  // namespace

WebServer::WebServer(const std::string& address, const Access& access, Fleet& fleet, BuildQueue& builds) {
  access.check_listener(address);
  std::unique_ptr<httplib::Server> server = make_server(access.tls());
  server->set_default_headers(kHeadersOfAll).set_tcp_nodelay(true);
  // No request's body is ever read, so none may be taken for a next request.
  server->set_keep_alive_max_count(1);
  server->set_pre_routing_handler([services = web::Services{access, fleet, builds}](
                                      const httplib::Request& request, httplib::Response& response) {
    // An ETag is the hash of the bytes sent. cpp-httplib would cut or compress them unless these are gone.
    auto& changeable = const_cast<httplib::Request&>(request);
    changeable.ranges.clear();
    changeable.headers.erase("Accept-Encoding");
    web::exchange(services, request, response);
    return httplib::Server::HandlerResponse::Handled;
  });

  listener_.emplace(address, std::move(server), kThreads);
  url_ = fmt::format("{}://{}/", access.tls().enabled() ? "https" : "http", listener_->address());
}

}  // namespace opkiln
