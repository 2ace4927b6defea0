#include "server/rpc/call.h"

#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include <array>
#include <condition_variable>

#include "server/base/refusal.h"
#include "server/telemetry/log.h"
#include "server/telemetry/metrics.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr auto kWatchdogInterval = std::chrono::milliseconds(500);

grpc::StatusCode code_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kInvalid: return grpc::INVALID_ARGUMENT;
    case Error::Kind::kNotFound: return grpc::NOT_FOUND;
    case Error::Kind::kAlreadyExists: return grpc::ALREADY_EXISTS;
    case Error::Kind::kPrecondition: return grpc::FAILED_PRECONDITION;
    case Error::Kind::kOverLimit: return grpc::OUT_OF_RANGE;
    case Error::Kind::kAborted: return grpc::ABORTED;
    case Error::Kind::kCancelled: return grpc::CANCELLED;
    case Error::Kind::kUnauthenticated: return grpc::UNAUTHENTICATED;
    case Error::Kind::kForbidden: return grpc::PERMISSION_DENIED;
    case Error::Kind::kNoRoom:
    case Error::Kind::kQueueFull: return grpc::RESOURCE_EXHAUSTED;
    case Error::Kind::kUnavailable: return grpc::UNAVAILABLE;
    case Error::Kind::kInternal: break;
  }
  return grpc::INTERNAL;
}

// A message travels percent-encoded among the headers, and a stock client drops those past 8 KiB.
std::string fit_for_status(std::string_view message) {
  constexpr size_t kMaxEncodedBytes = 7000;
  size_t fitting = 0;
  for (size_t encoded = 0; fitting < message.size(); ++fitting) {
    const char byte = message[fitting];
    encoded += byte >= ' ' && byte <= '~' && byte != '%' ? 1 : 3;
    if (encoded > kMaxEncodedBytes) break;
  }
  return printable_lines(whole_characters(message, fitting)) +
         (fitting < message.size() ? " [cut short]" : "");
}

const char* name_of(grpc::StatusCode code) {
  constexpr std::array kNames{
      "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
      "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
      "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
      "DATA_LOSS", "UNAUTHENTICATED"};
  return kNames.at(code);
}

grpc::Status status_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    return {code_of(error.kind()), fit_for_status(error.what())};
  }
}

std::string_view authorization_of(const grpc::ServerContext& context) {
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

void record(const char* method, const grpc::Status& status, const std::string& token, double seconds) {
  const grpc::StatusCode code = status.error_code();
  metrics::count_call(method, name_of(code), seconds);
  const bool needs_a_look = code == grpc::RESOURCE_EXHAUSTED || code == grpc::UNAVAILABLE ||
                            code == grpc::UNAUTHENTICATED || code == grpc::PERMISSION_DENIED;
  const LogField who("caller", token), outcome("code", name_of(code)), time("ms", seconds * 1e3);
  spdlog::log(code == grpc::INTERNAL ? spdlog::level::err
              : needs_a_look         ? spdlog::level::warn
                                     : spdlog::level::info,
              "{}", status.ok() ? "ok" : status.error_message());
}

}  // namespace

// A place among the calls in progress. Throws Error (kUnavailable) if there is none.
class Calls::Seat {
 public:
  Seat(Calls& calls, const std::string& token) : calls_(calls) {
    const unsigned limit = calls.limits_.calls;
    const std::lock_guard lock(calls.mutex_);
    if (calls.in_progress_.size() >= limit) {
      refuse(Error::Kind::kUnavailable, "the server is at its limit of {} at once", counted(limit, "call"));
    }
    if (!token.empty() && calls.in_progress_.count(token) >= share_of_one(limit)) {
      refuse(Error::Kind::kUnavailable, "the token '{}' is at its limit of {} at once", token,
             counted(share_of_one(limit), "call"));
    }
    entry_ = calls.in_progress_.insert(token);
  }
  Seat(const Seat&) = delete;
  ~Seat() {
    const std::lock_guard lock(calls_.mutex_);
    calls_.in_progress_.erase(entry_);
  }

 private:
  Calls& calls_;
  std::multiset<std::string>::iterator entry_;
};

Calls::Calls(const Access& access, const Limits& limits)
    : access_(access), limits_(limits), watchdog_(std::bind_front(&Calls::end_stalled_calls, this)) {}

grpc::Status Calls::serve(const char* method, grpc::ServerContext* context, const Work& work) {
  const spdlog::stopwatch stopwatch;
  const std::string id = new_request_id();
  context->AddTrailingMetadata("x-request-id", id);
  const LogField request("request", id), what("method", method), peer("peer", context->peer());

  std::string token;
  grpc::Status status = status_of([&] {
    const Caller caller =
        access_.authenticate(authorization_of(*context), [context] { return context->IsCancelled(); });
    const Seat seat(*this, token = caller.name());
    work(caller);
  });
  record(method, status, token, stopwatch.elapsed().count());
  return status;
}

bool Calls::within_idle_limit(grpc::ServerContext* context, const std::function<bool()>& transfer) {
  std::unique_lock lock(mutex_);
  transfers_[&transfer] = {context, Clock::now() + std::chrono::seconds(limits_.idle_seconds)};
  lock.unlock();
  const bool done = transfer();
  lock.lock();
  if (!transfers_.erase(&transfer)) {
    refuse(Error::Kind::kCancelled, "the caller was idle for {} s", limits_.idle_seconds);
  }
  return done;
}

void Calls::end_stalled_calls(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, kWatchdogInterval, [&] { return stop.stop_requested(); })) {
    std::erase_if(transfers_, [now = Clock::now()](const auto& transfer) {
      const auto& [context, deadline] = transfer.second;
      if (deadline > now) return false;
      context->TryCancel();
      return true;
    });
  }
}

}  // namespace opkiln
