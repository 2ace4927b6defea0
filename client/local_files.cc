#include "client/local_files.h"

#include <strings.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "client/external_files.h"

namespace opkiln::client {
namespace {

namespace fs = std::filesystem;

bool has_member_extension(const Path& path) {
  const std::string extension = path.extension();
  const auto is = [&](const char* wanted) { return strcasecmp(extension.c_str(), wanted) == 0; };
  return is(".onnx") || is(".ort") || is(".config");
}

// `way` has the real path of each folder that led here. A link to one of them, or to above one, is a loop.
void add_files_below(const Path& folder, const Path& prefix, std::vector<Path> way,
                     std::vector<LocalFile>& files) {
  const Path real = fs::canonical(folder);
  if (std::ranges::any_of(way, [&](const Path& earlier) { return is_within(earlier, real); })) return;
  way.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const Path name = entry.path().filename();
    if (name.string().starts_with('.')) continue;
    if (std::error_code broken_link; entry.is_directory(broken_link)) {
      add_files_below(entry.path(), prefix / name, way, files);
    } else if (has_member_extension(name)) {
      files.push_back({entry.path(), prefix / name});
    }
  }
}

std::vector<LocalFile> files_below(const Path& folder) {
  std::vector<LocalFile> files;
  add_files_below(folder, "", {}, files);
  if (files.empty()) throw std::runtime_error(folder.string() + " holds no .onnx, .ort or .config file");
  std::ranges::sort(files, {}, &LocalFile::name);
  return files;
}

// As `models/*` names them beside their model.
void drop_external_files(std::vector<LocalFile>& files) {
  const auto is_member = [](const LocalFile& file) { return has_member_extension(file.path); };
  if (std::ranges::all_of(files, is_member)) return;
  std::set<Path> named;
  for (const LocalFile& file : files) {
    if (!is_member(file)) continue;
    for (const ExternalFile& external : external_files_of(file.path)) named.insert(external.path);
  }
  std::erase_if(files, [&](const LocalFile& file) {
    return !is_member(file) && named.contains(fs::canonical(file.path));
  });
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
  drop_external_files(files);
  for (LocalFile& file : files) file.no_weights = no_weights;
  return files;
}

}  // namespace opkiln::client
