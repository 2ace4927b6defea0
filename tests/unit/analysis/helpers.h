#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "server/base/error.h"
#include "server/ort/export.h"
#include "server/ort/members.h"
#include "server/usage/text.h"

namespace opkiln {

// Members called m0, m1 and so on, from the contents of their files.
inline std::vector<MemberUsage> members(const std::vector<std::string>& files) {
  std::vector<MemberUsage> result;
  result.reserve(files.size());
  for (const std::string& file : files)
    result.push_back({"p", concat("m", result.size()), "", analyze("file", file)});
  return result;
}

inline const ort::Runtime& runtime_named(std::string_view text) {
  std::vector<std::string> warnings;
  return ort::Runtime::named(text, warnings);
}

inline std::string without_comments(const std::string& text) {
  std::string kept;
  for (const std::string_view line : pieces(text, '\n')) {
    if (!line.starts_with('#') && !line.starts_with("//")) kept += concat(line, "\n");
  }
  return kept;
}

inline std::string config_of(const std::vector<std::string>& files, const ort::ExportOptions& options = {}) {
  return without_comments(ort::export_config(members(files), options).text);
}

inline testing::AssertionResult mentions(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << part << "' is not in: " << text;
}

inline std::string refusal(FunctionRef<void()> work, Error::Kind kind = Error::Kind::kInvalid) {
  try {
    work();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  return "(accepted)";
}

inline std::string refusal_of(const std::string& file, Error::Kind kind = Error::Kind::kInvalid) {
  return refusal([&file] { analyze("file", file); }, kind);
}

}  // namespace opkiln
