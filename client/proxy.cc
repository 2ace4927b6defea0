#include "client/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cstdlib>
#include <vector>

namespace opkiln::client {
namespace {

std::string first_set(std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

// Empty for a name.
std::vector<bool> bits_of(const std::string& address) {
  uint8_t bytes[16];
  const int family = address.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::vector<bool> bits;
  if (inet_pton(family, address.c_str(), bytes) != 1) return bits;
  for (int i = 0; i < (family == AF_INET ? 32 : 128); ++i)
    bits.push_back((bytes[i / 8] << i % 8 & 0x80) != 0);
  return bits;
}

bool matches(const std::string& host, const std::string& entry) {
  const std::vector<bool> address = bits_of(host);
  if (address.empty()) return boost::iequals(host, entry) || boost::iends_with(host, '.' + entry);
  const size_t slash = entry.find('/');
  const std::vector<bool> network = bits_of(entry.substr(0, slash));
  const size_t length =
      slash == std::string::npos ? network.size() : std::strtoul(&entry[slash + 1], nullptr, 10);
  return network.size() == address.size() && length <= network.size() &&
         std::equal(network.begin(), network.begin() + static_cast<int>(length), address.begin());
}

std::string bare(const std::string& name) { return boost::trim_copy_if(name, boost::is_any_of(".[]")); }

}  // namespace

bool is_listed(const std::string& host, const std::string& list) {
  std::vector<std::string> entries;
  boost::split(entries, list, boost::is_any_of(", \t"));
  return list == "*" || std::ranges::any_of(entries, [&](const std::string& entry) {
           return matches(bare(host), bare(entry));
         });
}

std::string proxy_for(const std::string& address) {
  const size_t start = address.rfind('/') + 1;
  const std::string host = address.substr(start, address.rfind(':') - start);
  // A proxy's loopback is not this machine's.
  if (is_listed(host, "localhost,127.0.0.0/8,::1") ||
      is_listed(host, first_set({"no_grpc_proxy", "no_proxy", "NO_PROXY"})))
    return "";
  const std::string proxy = first_set({"grpc_proxy", "https_proxy", "HTTPS_PROXY", "http_proxy"});
  return proxy.empty() || proxy.find("://") != std::string::npos ? proxy : "http://" + proxy;
}

}  // namespace opkiln::client
