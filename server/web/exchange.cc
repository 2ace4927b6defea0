#include "server/web/exchange.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <httplib.h>
#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include "server/access/access.h"
#include "server/base/refusal.h"
#include "server/telemetry/log.h"
#include "server/telemetry/metrics.h"
#include "server/web/routes.h"
#include "server/web/writes.h"
#include "support/sha256.h"
#include "support/text.h"

namespace opkiln::web {
namespace {

constexpr int kOk = 200, kPartial = 206, kUnsatisfiable = 416, kUnprocessable = 422, kNotModified = 304,
              kUnauthorized = 401, kMethodNotAllowed = 405, kFault = 500;

int status_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kInvalid: return 400;
    case Error::Kind::kOverLimit: return 413;
    case Error::Kind::kNoRoom: return 507;
    case Error::Kind::kUnauthenticated: return kUnauthorized;
    case Error::Kind::kForbidden: return 403;
    case Error::Kind::kNotFound: return 404;
    case Error::Kind::kAlreadyExists:
    case Error::Kind::kPrecondition:
    case Error::Kind::kAborted: return 409;
    case Error::Kind::kCancelled:
    case Error::Kind::kQueueFull:
    case Error::Kind::kUnavailable: return 503;
    case Error::Kind::kInternal: break;
  }
  return kFault;
}

// Browsers and CMake send a token as the password of Basic authentication.
std::string as_bearer(const std::string& authorization) {
  const std::string scheme = "Basic ";
  std::string name_and_password;
  if (!absl::StartsWithIgnoreCase(authorization, scheme) ||
      !absl::Base64Unescape(authorization.substr(scheme.size()), &name_and_password)) {
    return authorization;
  }
  return "Bearer " + name_and_password.substr(name_and_password.find(':') + 1);
}

Caller admit(const Access& access, const httplib::Request& request) {
  // Any site can point a name of its own at 127.0.0.1, and so read this server through a visitor's browser.
  const std::string host = request.get_header_value("Host");
  if (!is_loopback(host) && !access.allows_anonymous() && !access.requires_tokens()) {
    refuse(Error::Kind::kForbidden,
           "a server without tokens answers only requests addressed to loopback, not to '{}'",
           printable(host));
  }
  const std::string authorization = request.get_header_value("Authorization");
  if (authorization.empty() && access.requires_tokens()) {
    refuse(Error::Kind::kUnauthenticated,
           "this server needs a token, as 'Authorization: Bearer TOKEN' or as the password of any user name");
  }
  return access.authenticate(as_bearer(authorization));
}

// Several ranges at once get the whole, as the standard allows.
void cut_to_range(const httplib::Range& range, httplib::Response& response) {
  const ssize_t size = std::ssize(response.body);
  const bool is_suffix = range.first < 0;
  const ssize_t first = is_suffix ? std::max<ssize_t>(size - range.second, 0) : range.first;
  const ssize_t end = is_suffix || range.second < 0 ? size : std::min(range.second, size - 1) + 1;
  const bool exists = first < end;
  response.status = exists ? kPartial : kUnsatisfiable;
  response.set_header("Content-Range", exists ? fmt::format("bytes {}-{}/{}", first, end - 1, size)
                                              : fmt::format("bytes */{}", size));
  response.body = exists ? response.body.substr(first, end - first) : "";
}

void deliver(Resource resource, const httplib::Request& request, const httplib::Ranges& ranges,
             httplib::Response& response) {
  const std::string tag = '"' + sha256(resource.body) + '"';
  response.set_header("ETag", tag);
  // A tag in quotes is found alike in a list, and where a proxy has made it weak.
  const std::string known = request.get_header_value("If-None-Match");
  if (known == "*" || known.find(tag) != std::string::npos) {
    response.status = kNotModified;
    response.set_header("Content-Length", std::to_string(resource.body.size()));
    return;
  }
  response.status = kOk;
  response.set_header("Content-Type", resource.media_type);
  if (!resource.file_name.empty()) {
    response.set_header("Content-Disposition",
                        fmt::format("attachment; filename=\"{}\"", resource.file_name));
  }
  response.body = std::move(resource.body);
  if (ranges.size() == 1 && (!request.has_header("If-Range") || request.get_header_value("If-Range") == tag))
    cut_to_range(ranges.front(), response);
}

void take_write(const Services& services, const Caller& caller, const httplib::Request& request,
                const httplib::ContentReader& body, httplib::Response& response) {
  // A browser adds this to every PUT and POST, and our own page makes none.
  if (request.has_header("Origin")) refuse(Error::Kind::kForbidden, "a web page cannot upload or check");
  if (request.has_header("Content-Encoding"))
    refuse(Error::Kind::kInvalid, "the body must not be compressed");
  const auto read_files = [&](const Write::Opener& open, const Write::Receiver& receive) {
    if (!request.is_multipart_form_data()) return open("") && body(receive);
    return body([&](const httplib::MultipartFormData& field) { return open(field.name); }, receive);
  };
  const Write write{request.method,
                    request.path,
                    request.params,
                    request.get_header_value<uint64_t>("Content-Length"),
                    request.is_multipart_form_data(),
                    read_files};
  const Written written = perform(write, caller, services.fleet, services.limits);
  response.status = written.fits ? kOk : kUnprocessable;
  response.set_content(written.json, "application/json");
}

void deliver_refusal(int status, const std::string& message, httplib::Response& response) {
  response.status = status;
  if (status == kUnauthorized) response.set_header("WWW-Authenticate", "Basic realm=\"opkiln\"");
  response.set_content(message + '\n', "text/plain; charset=utf-8");
}

}  // namespace

void exchange(const Services& services, const httplib::Request& request, httplib::Response& response,
              const httplib::ContentReader* body) {
  const spdlog::stopwatch stopwatch;
  // An ETag is the hash of the whole. cpp-httplib would cut or compress any answer unless these are gone.
  auto& changeable = const_cast<httplib::Request&>(request);
  const httplib::Ranges ranges = std::exchange(changeable.ranges, {});
  changeable.headers.erase("Accept-Encoding");
  const std::string id = new_request_id();
  response.set_header("X-Request-Id", id);
  // Without the query, where someone may have tried a token.
  const LogField identity("request", id), method("method", request.method), path("path", request.path),
      peer("peer", request.remote_addr);
  std::string token;
  try {
    const Caller caller = admit(services.access, request);
    token = caller.name();
    if (request.method == "GET" || request.method == "HEAD") {
      deliver(find_resource(caller, services.fleet, services.builds, request.path, request.params), request,
              ranges, response);
    } else if (body != nullptr) {
      take_write(services, caller, request, *body, response);
    } else {
      response.set_header("Allow", services.takes_writes ? "GET, HEAD, PUT, POST" : "GET, HEAD");
      deliver_refusal(kMethodNotAllowed,
                      services.takes_writes
                          ? "other changes go through the opkiln command"
                          : "HTTP is read-only without --http-writes; changes go through the opkiln command",
                      response);
    }
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    deliver_refusal(status_of(error.kind()), error.what(), response);
  }
  const std::string status = std::to_string(response.status);
  metrics::count_call("HTTP", status, stopwatch.elapsed().count());
  const LogField who("caller", token), outcome("code", status), time("ms", stopwatch.elapsed().count() * 1e3);
  if (response.status == kFault) return spdlog::error("{}", response.body);
  spdlog::info("answered");
}

}  // namespace opkiln::web
