// Fetches an OpenID issuer's public keys, from that issuer alone.
#pragma once

#include <map>
#include <string>

namespace opkiln {

// By "kid", each as the text of a JSON Web Key.
using SigningKeys = std::multimap<std::string, std::string>;

// Throws Error (kInvalid) unless it is https, or http on loopback.
void check_issuer_url(const std::string& issuer);

// Follows no redirect, and no link to another origin. `authorities` is a PEM file, or empty for the system's.
// Throws std::exception.
SigningKeys fetch_signing_keys(const std::string& issuer, const std::string& authorities);

}  // namespace opkiln
