#pragma once

namespace httplib {
class ContentReader;
struct Request;
struct Response;
}  // namespace httplib

namespace opkiln {
class Access;
class BuildQueue;
class Fleet;
struct Limits;
}  // namespace opkiln

namespace opkiln::web {

struct Services {
  const Access& access;
  Fleet& fleet;
  BuildQueue& builds;
  const Limits& limits;
  bool takes_writes;
};

// Admits, answers and logs one request. Here errors become status codes. Only a write has a `body`.
void exchange(const Services& services, const httplib::Request& request, httplib::Response& response,
              const httplib::ContentReader* body);

}  // namespace opkiln::web
