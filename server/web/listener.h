#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/access/access.h"
#include "server/base/limits.h"

namespace httplib {
class Server;
}

namespace opkiln {

// Runs an HTTP server from construction to destruction. Each connection has a thread and carries one request.
// When there are too many, the one whose client has stalled the longest makes room.
class HttpListener {
 public:
  // `address` is HOST:PORT; port 0 takes a free one. Throws Error if it cannot listen.
  HttpListener(const std::string& address, const TlsFiles& tls, const Limits& limits,
               const std::function<void(httplib::Server&)>& set_handlers);
  // Begins the drain if need be, and waits for its end.
  ~HttpListener();

  // Takes no more requests. Those whose header has arrived have the drain time, from now on, to end.
  void begin_drain();

  const std::string& address() const { return address_; }

 private:
  class Server;
  std::unique_ptr<Server> server_;
  std::string address_;
};

}  // namespace opkiln
