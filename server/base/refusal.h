// Ways to make and throw an Error.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <string_view>

#include "server/base/error.h"

namespace opkiln {

template <class... Arguments>
[[noreturn]] void refuse(Error::Kind kind, fmt::format_string<Arguments...> format,
                         Arguments&&... arguments) {
  throw Error(kind, fmt::format(format, std::forward<Arguments>(arguments)...));
}

// What to tell the caller of any exception.
Error as_error(const std::exception& exception);

// Throws kNotFound, offering the nearest of the known names.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view name,
                                 std::span<const std::string> known);

}  // namespace opkiln
