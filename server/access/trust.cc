#include "server/access/trust.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "server/access/key_source.h"
#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {
namespace {

// Those that say whose job it is: OpenID's own, GitHub's and GitLab's.
constexpr std::array<std::string_view, 9> kOwnerClaims{
    "sub",          "repository", "repository_id",  "repository_owner", "repository_owner_id",
    "project_path", "project_id", "namespace_path", "namespace_id"};

// Anyone can register "acme-2", so only "acme/*" may be left open.
bool names_an_owner(const std::string& pattern) {
  return pattern.find('*') == std::string::npos || pattern.find('/') < pattern.find('*');
}

bool matches(const std::string& pattern, const std::string& value) {
  std::string glob;
  for (const char letter : pattern) glob += letter == '*' ? std::string{letter} : std::string{'\\', letter};
  return value.find('\0') == std::string::npos && fnmatch(glob.c_str(), value.c_str(), 0) == 0;
}

bool has_claim(const Claims& claims, std::string_view name, const std::vector<std::string>& patterns) {
  const auto claim = claims.find(name);
  return claim != claims.end() && std::ranges::any_of(claim->second, [&](const std::string& value) {
           return std::ranges::any_of(patterns, [&](const std::string& it) { return matches(it, value); });
         });
}

// Such a job works on changes that nobody has accepted yet, and for some events its `ref` is the main branch.
const Claims kPullRequestEvents{{"event_name", {"pull_request*"}}, {"pipeline_source", {"*_request_event"}}};

}  // namespace

void TrustRule::check() const {
  using enum Error::Kind;
  check_issuer_url(issuer);
  if (audience.empty()) refuse(kInvalid, "the audience is empty; this server's URL is the usual choice");
  const bool has_owner = std::ranges::any_of(kOwnerClaims, [&](std::string_view name) {
    const auto claim = patterns.find(name);
    return claim != patterns.end() && std::ranges::all_of(claim->second, names_an_owner);
  });
  if (!has_owner) {
    refuse(kInvalid,
           "other customers of {} would get in. The claims must name an owner, with no '*' before the first "
           "'/', in one of: {}",
           issuer, join(kOwnerClaims, ", "));
  }
}

bool TrustRule::admits(const Claims& claims) const {
  const auto audiences = claims.find("aud");
  if (audiences == claims.end() || std::ranges::count(audiences->second, audience) == 0) return false;
  for (const auto& [name, events] : kPullRequestEvents) {
    if (grant.rights > Rights::kRead && !patterns.contains(name) && has_claim(claims, name, events))
      return false;
  }
  return std::ranges::all_of(patterns,
                             [&](const auto& it) { return has_claim(claims, it.first, it.second); });
}

}  // namespace opkiln
