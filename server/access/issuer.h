// Verifies the ID tokens of an OpenID issuer. Failures are Error (kUnauthenticated), and never quote a token.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

#include "server/access/key_source.h"
#include "server/access/trust.h"

namespace opkiln {

// A JSON Web Token, which says nothing until its issuer has verified it.
class IdToken {
 public:
  static bool has_form_of_one(std::string_view text) { return text.find('.') != std::string_view::npos; }
  explicit IdToken(std::string_view text);

  std::string claimed_issuer() const;

 private:
  friend class Issuer;
  std::vector<std::string> parts_;  // The header, the payload and the signature, as they came.
  Claims header_, claims_;
};

// For any number of threads.
class Issuer {
 public:
  Issuer(std::string url, std::string authorities)
      : url_(std::move(url)), authorities_(std::move(authorities)) {}

  // Checks the algorithm, the signature, the issuer and the times; the audience is a rule's matter. Throws
  // Error (kUnavailable) if the keys cannot be had.
  Claims verify(const IdToken& token);

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<std::string> keys_named(const std::string& id);
  std::vector<std::string> known_keys(const std::string& id, Clock::duration max_age);
  void refresh();

  const std::string url_, authorities_;

  std::mutex fetch_mutex_;  // Held throughout a fetch, and guards the next two.
  Clock::time_point next_fetch_;
  bool last_fetch_failed_ = false;

  std::mutex keys_mutex_;
  SigningKeys keys_;
  Clock::time_point fetched_at_;
};

}  // namespace opkiln
