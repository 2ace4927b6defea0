#include "server/access/access.h"

#include <arpa/inet.h>
#include <spdlog/spdlog.h>
#include <strings.h>

#include <algorithm>

#include "server/access/endpoint.h"
#include "server/base/refusal.h"
#include "storage/catalog.h"
#include "storage/tokens.h"
#include "support/sha256.h"
#include "support/text.h"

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

Access::Access(storage::Catalog& catalog, TlsFiles tls, bool allow_anonymous, std::vector<TrustRule> trust)
    : catalog_(catalog), tls_(std::move(tls)), allow_anonymous_(allow_anonymous), trust_(std::move(trust)) {
  for (const TrustRule& rule : trust_) {
    if (rule.issuer_ca != std::ranges::find(trust_, rule.issuer, &TrustRule::issuer)->issuer_ca)
      refuse(Error::Kind::kInvalid, "the rules for {} differ in their issuer-ca", rule.issuer);
    issuers_.try_emplace(rule.issuer, rule.issuer, rule.issuer_ca);
  }
}

bool Access::requires_tokens() const { return !trust_.empty() || catalog_.read(storage::has_tokens); }

Caller Access::authenticate(std::string_view authorization, Abandoned gone) const {
  if (!requires_tokens()) return {Grant{.rights = Rights::kAdmin}, std::move(gone)};
  const std::string_view token = bearer_token(authorization);
  if (token.empty())
    refuse(Error::Kind::kUnauthenticated, "this server needs a bearer token; `opkiln` reads OPKILN_TOKEN");
  return {IdToken::has_form_of_one(token) ? grant_for_id_token(token) : grant_for_secret(token),
          std::move(gone)};
}

Grant Access::grant_for_secret(std::string_view secret) const {
  using enum Error::Kind;
  // The time of this search tells only about hashes, from which no token can be made.
  const auto token = catalog_.read([&](storage::Database& db) { return find_token(db, sha256(secret)); });
  if (!token) refuse(kUnauthenticated, "this server does not know the token");
  if (token->expires_at != 0 && token->expires_at <= std::time(nullptr))
    refuse(kUnauthenticated, "the token '{}' has expired", token->name);
  if (token->revoked_at) refuse(kUnauthenticated, "the token '{}' has been revoked", token->name);
  if (token->is_suspended) {
    refuse(kUnauthenticated,
           "the token '{}' comes from a backup, and waits for the operator's `opkiln-server token confirm`",
           token->name);
  }
  return {token->name, static_cast<Rights>(token->rights), token->products, "token " + token->name};
}

Grant Access::grant_for_id_token(std::string_view text) const {
  using enum Error::Kind;
  const IdToken token(text);
  const auto issuer = issuers_.find(token.claimed_issuer());
  if (issuer == issuers_.end())
    refuse(kUnauthenticated, "this server does not trust the issuer '{}'", excerpt(token.claimed_issuer()));
  const Claims claims = issuer->second.verify(token);
  const std::string identity = printable(claims.at("sub").front() + " at " + issuer->first);
  for (const TrustRule& rule : trust_) {
    if (rule.issuer != issuer->first || !rule.admits(claims)) continue;
    return {rule.grant.name, rule.grant.rights, rule.grant.products, identity};
  }
  const auto audiences = claims.find("aud");
  refuse(kUnauthenticated, "no [[trust]] rule of this server admits {} with the audience '{}'", identity,
         audiences == claims.end() ? "" : excerpt(join(audiences->second, ", ")));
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
