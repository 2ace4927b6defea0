#pragma once

#include <stdexcept>
#include <string>

namespace opkiln {

// A refusal whose message is meant for the user. Each transport maps kinds to its codes in one place.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    kInvalid,
    kNotFound,
    kAlreadyExists,
    kPrecondition,
    kOverLimit,
    kAborted,
    kCancelled,
    kUnauthenticated,
    kForbidden,
    kNoRoom,  // The disk is full, or a quota is used up.
    kQueueFull,
    kUnavailable,  // The server is stopping.
    kInternal
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace opkiln
