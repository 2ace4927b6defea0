// Uploads and checks whose files are a request's body, apart from HTTP. docs/web.md lists the URLs.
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
  using Opener = std::function<bool(const std::string& field)>;
  using Receiver = std::function<bool(const char*, size_t)>;

  const std::string &method, &path;
  const Parameters& parameters;
  uint64_t announced_bytes;
  bool is_form;
  // Opens each file of the body in turn, and gives its bytes. False unless all arrived, and were taken.
  std::function<bool(const Opener&, const Receiver&)> read_files;
};

struct Written {
  std::string json;
  bool fits = true;
};

// Throws Error.
Written perform(const Write& write, const Caller& caller, Fleet& fleet, const Limits& limits);

}  // namespace web
}  // namespace opkiln
