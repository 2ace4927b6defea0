#include "server/rpc/heartbeat.h"

#include "server/base/error.h"
#include "server/base/limits.h"

namespace opkiln {

Heartbeat::Heartbeat(const Caller& caller, Caller::Listener send)
    : caller_(caller.listening([this](const std::string& progress) {
        const std::lock_guard lock(mutex_);
        progress_ = progress;
        changed_.notify_one();
      })),
      thread_(std::bind_front(&Heartbeat::beat, this), std::move(send)) {}

void Heartbeat::beat(const std::stop_token& stop, const Caller::Listener& send) try {
  std::unique_lock lock(mutex_);
  for (std::string sent = progress_;; lock.lock()) {
    changed_.wait_for(lock, stop, kLongestSilence, [&] { return progress_ != sent; });
    if (stop.stop_requested()) return;
    sent = progress_;
    lock.unlock();
    send(sent);
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call itself finds that its caller has gone.
}

}  // namespace opkiln
