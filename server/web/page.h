#pragma once

#include <optional>

#include "server/web/resource.h"

namespace opkiln::web {

// A file of server/web/page, by its URL's path: "/" or "/page/NAME".
std::optional<Resource> page_file(const std::string& path);

}  // namespace opkiln::web
