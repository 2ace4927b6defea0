#pragma once

#include <optional>
#include <semaphore>
#include <string>

#include "server/web/listener.h"

namespace opkiln {

class BuildQueue;
class Fleet;

// Serves the page and the downloads, with the tokens and TLS of `access`, from construction to destruction.
class WebServer {
 public:
  // `address` is HOST:PORT; port 0 takes a free one. Throws std::runtime_error if it cannot listen.
  WebServer(const std::string& address, const Access& access, Fleet& fleet, BuildQueue& builds,
            const Limits& limits, bool takes_writes);

  void begin_drain() { listener_->begin_drain(); }

  // Of the page.
  const std::string& url() const { return url_; }

 private:
  // Answers take memory to make, so only so many are made at once. Sending them is not counted.
  std::counting_semaphore<> answers_{32};
  std::optional<HttpListener> listener_;
  std::string url_;
};

}  // namespace opkiln
