#pragma once

#include <optional>
#include <string>

#include "server/web/listener.h"

namespace opkiln {

class Access;
class BuildQueue;
class Fleet;

// Serves the page and the downloads, with the tokens and TLS of `access`, from construction to destruction.
class WebServer {
 public:
  // `address` is HOST:PORT; port 0 takes a free one. Throws std::runtime_error if it cannot listen.
  WebServer(const std::string& address, const Access& access, Fleet& fleet, BuildQueue& builds);

  // Of the page.
  const std::string& url() const { return url_; }

 private:
  std::optional<HttpListener> listener_;
  std::string url_;
};

}  // namespace opkiln
