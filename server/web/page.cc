#include "server/web/page.h"

#include <string_view>

#include "server/base/embedded.h"

asm(".pushsection .rodata\nopkiln_page_files:\n"
#include "page_files.inc"
    ".byte 0\n.popsection");
extern "C" const char opkiln_page_files[];

namespace opkiln::web {
namespace {

const char* media_type_of(const std::string& name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/html; charset=utf-8";
}

}  // namespace

std::optional<Resource> page_file(const std::string& path) {
  constexpr std::string_view kFolder = "/page/";
  static const auto files = unpack_embedded(opkiln_page_files);
  if (path != "/" && !path.starts_with(kFolder)) return {};
  const auto file = files.find(path == "/" ? "index.html" : path.substr(kFolder.size()));
  if (file == files.end()) return {};
  return Resource{media_type_of(file->first), file->second};
}

}  // namespace opkiln::web
