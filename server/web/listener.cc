#include "server/web/listener.h"

#include <httplib.h>

#include <charconv>

#include "server/common.h"
#include "support/text.h"

namespace opkiln {
namespace {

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

HttpListener::HttpListener(const std::string& address, std::unique_ptr<httplib::Server> server,
                           size_t threads)
    : server_(std::move(server)) {
  const Endpoint endpoint(address);
  server_->new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
  address_ = fmt::format("{}:{}", endpoint.host, bind(*server_, endpoint));
  serving_ = std::async(std::launch::async, [this] { return server_->listen_after_bind(); });
  // Until it runs, `stop` would do nothing.
  while (!server_->is_running() &&
         serving_.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
}

HttpListener::~HttpListener() {
  server_->stop();
  serving_.wait();
}

}  // namespace opkiln
