#include "client/external_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "client/outline/outline.h"
#include "support/text.h"

namespace opkiln::client {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const Path& path) {
  return std::ranges::any_of(path, [](const Path& name) { return name.string().starts_with('.'); });
}

}  // namespace

std::vector<ExternalFile> external_files_of(const Path& model) {
  const std::set<std::string> locations = external_locations(FileView(model));
  if (locations.empty()) return {};
  // In a cache such as Hugging Face's, the model and its weights are both links into the second.
  const Path folders[] = {fs::canonical(fs::absolute(model).parent_path()),
                          fs::canonical(model).parent_path()};

  std::vector<ExternalFile> files;
  for (const std::string& location : locations) {
    const auto require = [&](bool holds, const char* otherwise) {
      if (holds) return;
      throw std::runtime_error(fmt::format("{}: its weights are said to be in '{}', which {}",
                                           printable(model.string()), excerpt(location), otherwise));
    };
    require(printable(location) == location, "is not UTF-8, or has control characters");
    const Path spelt = Path(location).lexically_normal();
    require(spelt.is_relative() && *spelt.begin() != "..", "is outside the model's folder");

    std::error_code error;
    const Path path = fs::canonical(folders[0] / location, error);
    if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) continue;
    require(!error, ("cannot be opened: " + error.message()).c_str());
    const Path* folder = std::ranges::find_if(folders, [&](const Path& it) { return is_within(path, it); });
    require(folder != std::end(folders), "is outside the model's folder");
    require(fs::is_regular_file(path), "is not a regular file");
    require(!is_hidden(path.lexically_relative(*folder)), "is hidden");
    files.push_back({location, path});
  }
  return files;
}

}  // namespace opkiln::client
