#pragma once

#include <charconv>
#include <cstdint>
#include <string>

#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {

// An address to listen on. Throws kInvalid unless it is HOST:PORT.
struct Endpoint {
  explicit Endpoint(const std::string& address) {
    const size_t colon = address.rfind(':');
    const auto [end, error] =
        std::from_chars(address.data() + (colon + 1), address.data() + address.size(), port);
    if (colon == std::string::npos || colon == 0 || error != std::errc() || *end != '\0') {
      refuse(Error::Kind::kInvalid, "'{}' is not HOST:PORT", printable(address));
    }
    host = address.substr(0, colon);
  }

  std::string without_brackets() const {
    return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  }

  std::string host;
  uint16_t port = 0;
};

}  // namespace opkiln
