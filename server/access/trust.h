// The operator's rules for callers that an OpenID issuer vouches for, such as the jobs of a CI service.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/access/caller.h"

namespace opkiln {

// What an ID token says of its holder. A number or a truth value is spelt as in JSON; a list gives several.
using Claims = std::map<std::string, std::vector<std::string>, std::less<>>;

struct TrustRule {
  std::string issuer, audience;
  std::string issuer_ca;  // A PEM file, in place of the system's authorities.
  Claims patterns;        // Each claim must match one of its patterns, in which '*' stands for any text.
  Grant grant;

  // Throws Error (kInvalid) if the rule is incomplete, or would let in other customers of the issuer.
  void check() const;

  // The claims must be verified ones of this issuer.
  bool admits(const Claims& claims) const;
};

}  // namespace opkiln
