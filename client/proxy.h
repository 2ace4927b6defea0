// Which HTTP proxy a connection takes, by the variables that curl reads.
#pragma once

#include <string>

namespace opkiln::client {

// `list` is as in NO_PROXY: "*", or names that also stand for their subdomains, addresses, and networks.
bool is_listed(const std::string& host, const std::string& list);

// A URL, or nothing. `address` is HOST:PORT.
std::string proxy_for(const std::string& address);

}  // namespace opkiln::client
