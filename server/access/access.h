// Who may come in, apart from any transport. For each request, a transport has `authenticate` make a Caller,
// and passes that to Fleet and BuildQueue. They throw Error (kForbidden) for what the caller may not do, and
// show only the caller's products in lists and fleet-wide answers.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "server/access/caller.h"
#include "server/access/issuer.h"

namespace opkiln {

namespace storage {
class Catalog;
}

// Paths of PEM files. No certificate means no TLS.
struct TlsFiles {
  std::string certificate, key;
  std::string client_ca;  // If given, each client must show a certificate that it signed.

  bool enabled() const { return !certificate.empty(); }
};

// For any number of threads. It reads the catalog each time, so a token works, or stops working, at once.
class Access {
 public:
  Access(storage::Catalog& catalog, TlsFiles tls, bool allow_anonymous, std::vector<TrustRule> trust = {});

  // From the first token or trusted issuer on, and for good: ending the last one does not open the server.
  bool requires_tokens() const;

  // `authorization` is "Bearer TOKEN", or empty. Throws Error (kUnauthenticated), which never quotes it.
  // A server without tokens gives every caller all rights.
  Caller authenticate(std::string_view authorization, Abandoned gone = never) const;

  // Call it before listening on HOST:PORT. Throws Error (kPrecondition) if strangers could come in unasked.
  void check_listener(const std::string& address) const;

  const TlsFiles& tls() const { return tls_; }
  // Whether the operator lets a server without tokens answer beyond loopback.
  bool allows_anonymous() const { return allow_anonymous_; }

 private:
  Grant grant_for_secret(std::string_view secret) const;
  Grant grant_for_id_token(std::string_view text) const;

  storage::Catalog& catalog_;
  const TlsFiles tls_;
  const bool allow_anonymous_;
  const std::vector<TrustRule> trust_;
  mutable std::map<std::string, Issuer> issuers_;  // By URL. Only their keys change.
};

// For "localhost" and loopback addresses, with or without ":PORT". IPv6 comes in brackets.
bool is_loopback(std::string_view address);

}  // namespace opkiln
