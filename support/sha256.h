#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace opkiln {

// Digests are 64 lowercase hexadecimal digits.
class Sha256 {
 public:
  Sha256();
  void update(std::string_view bytes);
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);
bool is_digest(std::string_view text);

// Two digits for each byte, fit for secrets.
std::string random_hex(size_t bytes);

}  // namespace opkiln
