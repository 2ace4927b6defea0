#include "server/rpc/call.h"

#include <spdlog/spdlog.h>
#include <spdlog/stopwatch.h>

#include "server/error.h"
#include "support/text.h"

namespace opkiln {
namespace {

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
    case Error::Kind::kExhausted: return grpc::RESOURCE_EXHAUSTED;
    case Error::Kind::kUnavailable: return grpc::UNAVAILABLE;
    case Error::Kind::kInternal: break;
  }
  return grpc::INTERNAL;
}

// A message travels percent-encoded among the headers, and a stock client drops those past 8 KiB.
std::string fit_for_status(std::string_view message) {
  constexpr size_t kMaxEncodedBytes = 7000;
  std::string fitted;
  size_t encoded = 0;
  for (const char byte : message) {
    encoded += byte >= ' ' && byte <= '~' && byte != '%' ? 1 : 3;
    if (encoded > kMaxEncodedBytes) {
      fitted += " [cut short]";
      break;
    }
    fitted += byte;
  }
  std::vector<std::string> lines = split(fitted, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

}  // namespace

grpc::Status serve_call(std::string_view method, const std::function<void()>& work) {
  const spdlog::stopwatch stopwatch;
  grpc::Status status;
  try {
    work();
  } catch (const Error& error) {
    status = {code_of(error.kind()), fit_for_status(error.what())};
  } catch (const std::exception& error) {
    status = {grpc::INTERNAL, fit_for_status(error.what())};
  }
  spdlog::log(status.error_code() == grpc::INTERNAL ? spdlog::level::err : spdlog::level::info,
              "{} in {:.1f} ms: {}", method, stopwatch.elapsed().count() * 1e3,
              status.ok() ? "ok" : status.error_message());
  return status;
}

}  // namespace opkiln
