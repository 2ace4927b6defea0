#include "server/web/web_server.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <httplib.h>

#include "server/access/access.h"
#include "server/web/exchange.h"

namespace opkiln {
namespace {

const httplib::Headers kHeadersOfAll{
    {"Cache-Control", "private, no-cache"},
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"}};

}  // namespace

WebServer::WebServer(const std::string& address, const Access& access, Fleet& fleet, BuildQueue& builds,
                     const Limits& limits) {
  access.check_listener(address);
  const auto answer = [this, services = web::Services{access, fleet, builds}](const httplib::Request& request,
                                                                              httplib::Response& response) {
    // An ETag is the hash of the bytes sent. cpp-httplib would cut or compress them unless these are gone.
    auto& changeable = const_cast<httplib::Request&>(request);
    changeable.ranges.clear();
    changeable.headers.erase("Accept-Encoding");
    answers_.acquire();
    const absl::Cleanup release = [this] { answers_.release(); };
    web::exchange(services, request, response);
    return httplib::Server::HandlerResponse::Handled;
  };
  listener_.emplace(address, access.tls(), limits, [&](httplib::Server& server) {
    server.set_default_headers(kHeadersOfAll).set_pre_routing_handler(answer);
  });
  url_ = fmt::format("{}://{}/", access.tls().enabled() ? "https" : "http", listener_->address());
}

}  // namespace opkiln
