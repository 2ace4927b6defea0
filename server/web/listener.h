#pragma once

#include <future>
#include <memory>
#include <string>

namespace httplib {
class Server;
}

namespace opkiln {

// Runs an HTTP server, whose handlers are set, from construction to destruction.
class HttpListener {
 public:
  // `address` is HOST:PORT; port 0 takes a free one. Throws Error if it cannot listen.
  HttpListener(const std::string& address, std::unique_ptr<httplib::Server> server, size_t threads);
  // Lets requests in progress end.
  ~HttpListener();

  const std::string& address() const { return address_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string address_;
  std::future<bool> serving_;
};

}  // namespace opkiln
