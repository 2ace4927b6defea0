#include "server/web/listener.h"

#include <httplib.h>

#include "server/access/endpoint.h"
#include "server/base/refusal.h"

namespace opkiln {
namespace {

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
