// From a URL to what it names, apart from HTTP. docs/web.md lists the URLs. None of them starts a build.
#pragma once

#include "server/web/query.h"
#include "server/web/resource.h"

namespace opkiln {
class BuildQueue;
class Caller;
class Fleet;
}  // namespace opkiln

namespace opkiln::web {

// `path` is decoded. Throws Error, with kNotFound for a path that names nothing.
Resource find_resource(const Caller& caller, Fleet& fleet, BuildQueue& builds, const std::string& path,
                       const Parameters& parameters);

}  // namespace opkiln::web
