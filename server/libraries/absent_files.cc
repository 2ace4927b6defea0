#include "server/libraries/absent_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace opkiln {

bool is_within_folder(const std::string& location) {
  const Path path = Path(location).lexically_normal();
  return !path.empty() && path.is_relative() && *path.begin() != "..";
}

std::vector<AbsentFile> absent_files(std::span<const ExternalFile> named, const storage::Weights& weights) {
  std::vector<AbsentFile> absent;
  for (const auto& [location, least_size] : named) {
    const auto file = std::ranges::lower_bound(weights, location, {}, &storage::WeightFile::location);
    const bool is_given = file != weights.end() && file->location == location;
    if (is_given ? std::cmp_greater_equal(file->size, least_size) : !is_within_folder(location)) continue;
    const std::string fault = is_given ? fmt::format("has only {} of {} bytes", with_commas(file->size),
                                                     with_commas(std::min<uint64_t>(least_size, INT64_MAX)))
                                       : "is absent";
    absent.push_back({printable(location), fmt::format("its file {} {}", excerpt(location), fault)});
  }
  return absent;
}

std::string describe(std::span<const AbsentFile> files) {
  if (files.size() == 1) return files.front().reason;
  return fmt::format("{}, and it lacks {}", files.front().reason,
                     counted(std::ssize(files) - 1, "further file"));
}

}  // namespace opkiln
