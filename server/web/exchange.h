#pragma once

namespace httplib {
struct Request;
struct Response;
}  // namespace httplib

namespace opkiln {
class Access;
class BuildQueue;
class Fleet;
}  // namespace opkiln

namespace opkiln::web {

struct Services {
  const Access& access;
  Fleet& fleet;
  BuildQueue& builds;
};

// Admits, answers and logs one request. Here errors become status codes.
void exchange(const Services& services, const httplib::Request& request, httplib::Response& response);

}  // namespace opkiln::web
