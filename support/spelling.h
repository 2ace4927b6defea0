#pragma once

#include <span>
#include <string>
#include <string_view>

namespace opkiln {

// The candidate that `name` is most likely a slip for; empty if none is close.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

}  // namespace opkiln
