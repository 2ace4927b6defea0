#pragma once

#include <string>

namespace opkiln::web {

// What a URL names.
struct Resource {
  std::string media_type;
  std::string body;
  std::string file_name;  // To save it as; empty for what a browser should show. Never an upload's text.
};

}  // namespace opkiln::web
