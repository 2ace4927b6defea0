// What every call goes through.
#pragma once

#include <grpcpp/support/status.h>

#include <functional>
#include <string_view>

namespace opkiln {

// Runs `work`, logs the call, and turns what it throws into a status.
grpc::Status serve_call(std::string_view method, const std::function<void()>& work);

}  // namespace opkiln
