#include "server/access/key_source.h"

#include <curl/curl.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "server/access/access.h"
#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr long kTimeoutSeconds = 5, kOk = 200;
constexpr size_t kMaxBytes = 1 << 20;

// "HOST[:PORT]".
std::string authority_of(const std::string& url) {
  const size_t start = url.find("://") + 3;
  return url.substr(start, url.find('/', start) - start);
}

size_t receive(const char* bytes, size_t /*one*/, size_t count, void* sink) {
  std::string& body = *static_cast<std::string*>(sink);
  if (body.size() + count > kMaxBytes) return 0;
  body.append(bytes, count);
  return count;
}

nlohmann::json get_json(const std::string& url, const std::string& authorities) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(curl_easy_init(), curl_easy_cleanup);
  CURL* curl = owner.get();
  std::string body;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "opkiln-server");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &body);
  if (is_loopback(authority_of(url))) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (!authorities.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, authorities.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK)
    refuse(Error::Kind::kUnavailable, "{}: {}", url, curl_easy_strerror(code));
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status != kOk) refuse(Error::Kind::kUnavailable, "{} answers with status {}", url, status);
  return nlohmann::json::parse(body);
}

}  // namespace

void check_issuer_url(const std::string& issuer) {
  const bool is_safe =
      issuer.starts_with("https://") || (issuer.starts_with("http://") && is_loopback(authority_of(issuer)));
  if (!is_safe || authority_of(issuer).empty() || issuer.find_first_of("@?#\\ ") != std::string::npos)
    refuse(Error::Kind::kInvalid, "the issuer '{}' is not https://HOST[/PATH]", printable(issuer));
}

SigningKeys fetch_signing_keys(const std::string& issuer, const std::string& authorities) {
  const std::string folder = issuer.ends_with('/') ? issuer : issuer + '/';
  const nlohmann::json configuration = get_json(folder + ".well-known/openid-configuration", authorities);
  const std::string name = configuration.at("issuer"), url = configuration.at("jwks_uri");
  if (name != issuer) refuse(Error::Kind::kUnavailable, "it calls itself '{}'", excerpt(name));
  const std::string origin = folder.substr(0, folder.find('/', folder.find("://") + 3) + 1);
  if (!url.starts_with(origin))
    refuse(Error::Kind::kUnavailable, "its keys are at '{}', which is outside {}", excerpt(url), origin);

  SigningKeys keys;
  const nlohmann::json set = get_json(url, authorities);
  for (const nlohmann::json& key : set.at("keys")) keys.emplace(key.value("kid", ""), key.dump());
  return keys;
}

}  // namespace opkiln
