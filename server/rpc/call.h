// What every call goes through.
#pragma once

#include <grpcpp/server_context.h>

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "server/access/access.h"
#include "server/base/limits.h"

namespace opkiln {

// For any number of threads.
class Calls {
 public:
  using Work = std::function<void(const Caller&)>;

  Calls(const Access& access, const Limits& limits);

  // Admits the caller and runs `work` for them. Logs and counts the call, and turns what it throws into
  // a status.
  grpc::Status serve(const char* method, grpc::ServerContext* context, const Work& work);

  // Runs a stream's read or write. If the other side stalls past the idle limit, it ends the call and throws.
  bool within_idle_limit(grpc::ServerContext* context, const std::function<bool()>& transfer);

  const Limits& limits() const { return limits_; }

 private:
  using Clock = std::chrono::steady_clock;

  class Seat;

  void end_stalled_calls(const std::stop_token& stop);

  const Access& access_;
  const Limits limits_;
  std::mutex mutex_;
  std::multiset<std::string> in_progress_;  // The token of each call.
  std::map<const void*, std::pair<grpc::ServerContext*, Clock::time_point>>
      transfers_;  // With their deadlines.
  std::jthread watchdog_;
};

}  // namespace opkiln
