#include "client/token_source.h"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "support/files.h"

namespace opkiln::client {
namespace {

// ID tokens last five minutes or more.
constexpr std::chrono::minutes kRenewal{1};

// Secrets often come with a newline, and gRPC aborts on a header that has one.
std::string trimmed(std::string token) {
  constexpr const char* kSpace = " \t\r\n";
  token.erase(token.find_last_not_of(kSpace) + 1).erase(0, token.find_first_not_of(kSpace));
  if (std::any_of(token.begin(), token.end(), [](char c) { return c <= ' ' || c > '~'; })) {
    throw std::runtime_error("the token has characters that no token has");
  }
  return token;
}

std::string token_from(const std::string& command) {
  FILE* output = popen(command.c_str(), "re");  // NOLINT(bugprone-command-processor): the user's own.
  if (output == nullptr) throw_errno("the token's command");
  std::string text;
  for (int byte = 0; (byte = std::fgetc(output)) != EOF;) text += static_cast<char>(byte);
  if (pclose(output) != 0 || (text = trimmed(text)).empty())
    throw std::runtime_error("the token's command failed, or printed nothing");
  return text;
}

}  // namespace

TokenSource::TokenSource(const Connection& connection)
    : command_(connection.token.empty() ? connection.token_command : ""), token_(trimmed(connection.token)) {}

std::string TokenSource::current() {
  const std::lock_guard lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); !command_.empty() && now >= renew_at_) {
    token_ = token_from(command_);
    renew_at_ = now + kRenewal;
  }
  return token_;
}

}  // namespace opkiln::client
