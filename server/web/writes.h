// Uploads and checks whose file is a request's body, apart from HTTP. docs/web.md lists the URLs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "server/web/query.h"

namespace opkiln {

class Caller;
class Fleet;
struct Limits;

namespace web {

struct Write {
  using Receiver = std::function<bool(const char*, size_t)>;

  const std::string &method, &path;
  const Parameters& parameters;
  uint64_t announced_bytes;
  std::function<bool(const Receiver&)> read_body;  // False unless all of it arrived, and was taken.
};

struct Written {
  std::string json;
  bool fits = true;
};

// Throws Error.
Written perform(const Write& write, const Caller& caller, Fleet& fleet, const Limits& limits);

}  // namespace web
}  // namespace opkiln
