#pragma once

#include <string_view>

#include "server/usage/usage.h"

namespace opkiln::ort {

inline constexpr std::string_view kGlobalTypesDirective = "!globally_allowed_types";
inline constexpr std::string_view kAllOperatorsDirective = "!no_ops_specified_means_all_ops_are_required";

// What Windows PowerShell's ">" writes.
inline bool is_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

// The usage of a config file, as people save it. Entries for one operator merge by union. Throws Error
// (kInvalid, kOverLimit) with the line and the cause.
//
// Lists of opsets and of types multiply, so a short file could ask for any number of rows.
Usage read_config(std::string_view text, size_t most_rows = SIZE_MAX);

}  // namespace opkiln::ort
