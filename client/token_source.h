#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "client/connection.h"

namespace opkiln::client {

// A connection's token, or what its command printed lately. For any number of threads.
class TokenSource {
 public:
  explicit TokenSource(const Connection& connection);

  // Empty if there is none. Throws std::runtime_error if the command fails.
  std::string current();

 private:
  const std::string command_;
  std::mutex mutex_;
  std::string token_;
  std::chrono::steady_clock::time_point renew_at_;
};

}  // namespace opkiln::client
