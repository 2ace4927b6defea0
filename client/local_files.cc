#include "client/local_files.h"

#include <strings.h>

#include <algorithm>
#include <stdexcept>

namespace opkiln::client {
namespace {

namespace fs = std::filesystem;

bool has_member_extension(const Path& path) {
  const std::string extension = path.extension();
  const auto is = [&](const char* wanted) { return strcasecmp(extension.c_str(), wanted) == 0; };
  return is(".onnx") || is(".ort") || is(".config");
}

std::vector<LocalFile> files_below(const Path& folder) {
  std::vector<LocalFile> files;
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, options), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (has_member_extension(entry->path()) && !entry->is_directory()) {
      files.push_back({entry->path(), entry->path().lexically_relative(folder)});
    }
  }
  if (files.empty()) throw std::runtime_error(folder.string() + " holds no .onnx, .ort or .config file");
  std::sort(files.begin(), files.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  return files;
}

}  // namespace

std::vector<LocalFile> gather_files(const std::vector<std::string>& paths, bool no_weights) {
  std::vector<LocalFile> files;
  for (const std::string& path : paths) {
    if (!fs::exists(path)) throw std::runtime_error(path + ": no such file or folder");
    if (fs::is_directory(path)) {
      for (LocalFile& file : files_below(path)) files.push_back(std::move(file));
    } else {
      files.push_back({path, Path(path).filename()});
    }
  }
  for (LocalFile& file : files) file.no_weights = no_weights;
  return files;
}

}  // namespace opkiln::client
