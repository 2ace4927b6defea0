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
                     const Limits& limits, bool takes_writes) {
  access.check_listener(address);
  const web::Services services{access, fleet, builds, limits, takes_writes};
  const auto has_body = [takes_writes](const httplib::Request& request) {
    return takes_writes && (request.method == "PUT" || request.method == "POST");
  };
  const auto answer = [=, this](const httplib::Request& request, httplib::Response& response) {
    if (has_body(request)) return httplib::Server::HandlerResponse::Unhandled;
    answers_.acquire();
    const absl::Cleanup release = [this] { answers_.release(); };
    web::exchange(services, request, response, nullptr);
    return httplib::Server::HandlerResponse::Handled;
  };
  // A body arrives at its client's pace, so these take no place among the answers.
  const auto take = [=](const httplib::Request& request, httplib::Response& response,
                        const httplib::ContentReader& body) {
    web::exchange(services, request, response, &body);
  };
  listener_.emplace(address, access.tls(), limits, [&](httplib::Server& server) {
    server.set_default_headers(kHeadersOfAll)
        .set_pre_routing_handler(answer)
        .Put(".*", take)
        .Post(".*", take);
  });
  url_ = fmt::format("{}://{}/", access.tls().enabled() ? "https" : "http", listener_->address());
}

}  // namespace opkiln
