#include "support/outline.h"

#include <fmt/core.h>

#include <charconv>

#include "support/sha256.h"

namespace opkiln {
namespace {

// No model or config starts with NUL. The header's 96 bytes keep an .ort file aligned.
constexpr std::string_view kSignature{"\0opkiln outline\1", 16};
constexpr size_t kDigestDigits = 64, kSizeDigits = 16;

}  // namespace

std::optional<Outline> Outline::parse(std::string_view bytes) {
  if (!bytes.starts_with(kSignature) || bytes.size() < kSignature.size() + kDigestDigits + kSizeDigits)
    return {};
  bytes.remove_prefix(kSignature.size());
  Outline outline{.whole_digest = std::string(bytes.substr(0, kDigestDigits)),
                  .model = bytes.substr(kDigestDigits + kSizeDigits)};
  const char* end = std::from_chars(&bytes[kDigestDigits], outline.model.data(), outline.whole_size).ptr;
  if (!is_digest(outline.whole_digest) || end != outline.model.data()) return {};
  return outline;
}

std::string Outline::bytes() const {
  return fmt::format("{}{}{:0{}}{}", kSignature, whole_digest, whole_size, kSizeDigits, model);
}

}  // namespace opkiln
