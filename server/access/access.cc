#include "server/access/access.h"

#include <arpa/inet.h>
#include <spdlog/spdlog.h>
#include <strings.h>

#include "server/access/endpoint.h"
#include "server/base/refusal.h"
#include "storage/catalog.h"
#include "storage/tokens.h"
#include "support/sha256.h"

namespace opkiln {
namespace {

// Empty if there is none.
std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  if (authorization.size() < kScheme.size() ||
      strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
    return {};
  }
  return authorization.substr(
      std::min(authorization.find_first_not_of(' ', kScheme.size()), authorization.size()));
}

}  // namespace

bool Access::requires_tokens() const { return catalog_.read(storage::has_tokens); }

Caller Access::authenticate(std::string_view authorization, Abandoned gone) const {
  using enum Error::Kind;
  Grant grant = catalog_.read([&](storage::Database& db) {
    if (!has_tokens(db)) return Grant{.rights = Rights::kAdmin};
    const std::string_view secret = bearer_token(authorization);
    if (secret.empty())
      refuse(kUnauthenticated, "this server needs a bearer token; `opkiln` reads OPKILN_TOKEN");
    // The time of this search tells only about hashes, from which no token can be made.
    const auto token = find_token(db, sha256(secret));
    if (!token) refuse(kUnauthenticated, "this server does not know the token");
    if (token->revoked_at) refuse(kUnauthenticated, "the token '{}' has been revoked", token->name);
    if (token->is_suspended) {
      refuse(kUnauthenticated,
             "the token '{}' comes from a backup, and waits for the operator's `opkiln-server token confirm`",
             token->name);
    }
    return Grant{token->name, static_cast<Rights>(token->rights), token->products};
  });
  return {std::move(grant), std::move(gone)};
}

void Access::check_listener(const std::string& address) const {
  if (is_loopback(Endpoint(address).host)) return;
  if (requires_tokens()) {
    if (!tls_.enabled()) spdlog::warn("{} has no TLS, so tokens cross the network in the clear", address);
  } else if (allow_anonymous_) {
    spdlog::warn("anyone who reaches {} has all rights", address);
  } else {
    refuse(
        Error::Kind::kPrecondition,
        "{} is beyond loopback, and there is no token. Make one with `opkiln-server token create`, or give "
        "--allow-anonymous to let anyone read and change everything",
        address);
  }
}

bool is_loopback(std::string_view address) {
  if (address.starts_with('[')) {
    in6_addr parsed{};
    const std::string host(address.substr(1, address.find(']') - 1));
    return inet_pton(AF_INET6, host.c_str(), &parsed) == 1 && IN6_IS_ADDR_LOOPBACK(&parsed);
  }
  in_addr parsed{};
  const std::string host(address.substr(0, address.find(':')));
  if (inet_pton(AF_INET, host.c_str(), &parsed) == 1) return ntohl(parsed.s_addr) >> 24 == IN_LOOPBACKNET;
  return strcasecmp(host.c_str(), "localhost") == 0;
}

}  // namespace opkiln
