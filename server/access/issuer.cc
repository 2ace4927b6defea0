#include "server/access/issuer.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

extern "C" {
#include <jose/jws.h>
}

#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {
namespace {

using enum Error::Kind;
using namespace std::chrono_literals;

// Only those with a public key: a shared secret, or "none", would let anyone sign.
constexpr std::array<std::string_view, 9> kAlgorithms{"RS256", "RS384", "RS512", "PS256", "PS384",
                                                      "PS512", "ES256", "ES384", "ES512"};
constexpr size_t kMaxTokenBytes = 16 << 10;
constexpr double kClockSkewSeconds = 60;
// A key that the issuer withdraws works for kFresh at most, or for kStale if the issuer is down meanwhile.
constexpr auto kFresh = 5min, kStale = 60min;
// Tokens that name unknown keys must not make us flood the issuer.
constexpr auto kFetchPause = 2s;

[[noreturn]] void refuse_malformed() { refuse(kUnauthenticated, "the token is not a well-formed ID token"); }

Claims decode(const std::string& part) {
  std::string text;
  if (!absl::WebSafeBase64Unescape(part, &text)) refuse_malformed();
  const auto object = nlohmann::json::parse(text, nullptr, false);
  if (!object.is_object()) refuse_malformed();
  Claims claims;
  for (const auto& [name, value] : object.items()) {
    std::vector<std::string>& texts = claims[name];
    if (value.is_object()) continue;
    for (const nlohmann::json& item : value) {  // A single value is a range of one.
      if (item.is_primitive()) texts.push_back(item.is_string() ? item.get<std::string>() : item.dump());
    }
  }
  return claims;
}

// Empty unless there is exactly one.
std::string single(const Claims& claims, std::string_view name) {
  const auto found = claims.find(name);
  return found != claims.end() && found->second.size() == 1 ? found->second.front() : "";
}

bool is_signed_by(const std::vector<std::string>& parts, const std::string& key) {
  using Json = std::unique_ptr<json_t, decltype(&json_decref)>;
  const Json signed_text(json_pack("{ssssss}", "protected", parts[0].c_str(), "payload", parts[1].c_str(),
                                   "signature", parts[2].c_str()),
                         json_decref);
  const Json public_key(json_loads(key.c_str(), 0, nullptr), json_decref);
  const std::unique_ptr<jose_cfg_t, decltype(&jose_cfg_decref)> quiet(jose_cfg(), jose_cfg_decref);
  jose_cfg_set_err_func(
      quiet.get(), [](void*, const char*, int, uint64_t, const char*, va_list) {}, nullptr);
  return signed_text && public_key &&
         jose_jws_ver(quiet.get(), signed_text.get(), nullptr, public_key.get(), false);
}

void check_times(const Claims& claims) {
  const auto seconds_until = [&](const char* name) {
    double time = 0;
    if (!absl::SimpleAtod(single(claims, name), &time) || !std::isfinite(time))
      refuse(kUnauthenticated, "the ID token's '{}' is not a time", name);
    return time - static_cast<double>(std::time(nullptr));
  };
  if (const double left = seconds_until("exp"); left < -kClockSkewSeconds)
    refuse(kUnauthenticated, "the ID token expired {:.0f} s ago; OPKILN_TOKEN_COMMAND can renew it", -left);
  for (const char* start : {"nbf", "iat"}) {
    if (claims.contains(start) && seconds_until(start) > kClockSkewSeconds)
      refuse(kUnauthenticated, "the ID token is not valid yet; is the server's clock right?");
  }
}

}  // namespace

IdToken::IdToken(std::string_view text) : parts_(split(std::string(text) + '.', '.')) {
  if (text.size() > kMaxTokenBytes || parts_.size() != 3) refuse_malformed();
  header_ = decode(parts_[0]);
  claims_ = decode(parts_[1]);
}

std::string IdToken::claimed_issuer() const { return single(claims_, "iss"); }

Claims Issuer::verify(const IdToken& token) {
  const std::string algorithm = single(token.header_, "alg");
  if (std::ranges::count(kAlgorithms, algorithm) == 0)
    refuse(kUnauthenticated, "the ID token's algorithm '{}' is not accepted", excerpt(algorithm));
  if (token.header_.contains("crit") || token.claimed_issuer() != url_) refuse_malformed();
  const std::vector<std::string> keys = keys_named(single(token.header_, "kid"));
  if (std::ranges::none_of(keys, [&](const std::string& key) { return is_signed_by(token.parts_, key); }))
    refuse(kUnauthenticated, "the ID token is not signed by a key of {}", url_);
  check_times(token.claims_);
  if (single(token.claims_, "sub").empty()) refuse(kUnauthenticated, "the ID token has no subject");
  return token.claims_;
}

std::vector<std::string> Issuer::keys_named(const std::string& id) {
  if (auto fresh = known_keys(id, kFresh); !fresh.empty()) return fresh;
  std::unique_lock fetching(fetch_mutex_, std::try_to_lock);
  if (!fetching) {
    if (auto stale = known_keys(id, kStale); !stale.empty()) return stale;
    fetching.lock();
  }
  if (Clock::now() >= next_fetch_) refresh();
  auto keys = known_keys(id, kStale);
  if (keys.empty() && last_fetch_failed_)
    refuse(kUnavailable, "the server cannot fetch the keys of {}; its log says why", url_);
  return keys;
}

std::vector<std::string> Issuer::known_keys(const std::string& id, Clock::duration max_age) {
  const std::lock_guard lock(keys_mutex_);
  std::vector<std::string> found;
  if (Clock::now() - fetched_at_ > max_age) return found;
  for (auto [key, end] = keys_.equal_range(id); key != end; ++key) found.push_back(key->second);
  return found;
}

void Issuer::refresh() {
  try {
    SigningKeys keys = fetch_signing_keys(url_, authorities_);
    const std::lock_guard lock(keys_mutex_);
    keys_ = std::move(keys);
    fetched_at_ = Clock::now();
    last_fetch_failed_ = false;
  } catch (const std::exception& error) {
    spdlog::warn("cannot fetch the keys of {}: {}", url_, printable(error.what()));
    last_fetch_failed_ = true;
  }
  next_fetch_ = Clock::now() + kFetchPause;
}

}  // namespace opkiln
