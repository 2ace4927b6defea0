#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "server/access/caller.h"

namespace opkiln {

// While it lives, a thread of its own sends what a call reports, and repeats that when the call is silent.
class Heartbeat {
 public:
  // `send` may throw, which ends the sending.
  Heartbeat(const Caller& caller, Caller::Listener send);

  // To do the work for.
  const Caller& caller() const { return caller_; }

 private:
  void beat(const std::stop_token& stop, const Caller::Listener& send);

  const Caller caller_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string progress_ = "working";
  std::jthread thread_;
};

}  // namespace opkiln
