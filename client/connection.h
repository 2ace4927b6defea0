#pragma once

#include <chrono>
#include <string>

namespace opkiln::client {

struct Connection {
  std::string address = "127.0.0.1:7410";
  std::string token;  // Sent as a bearer token, unless empty.
  // Without a token: a shell command that prints one. It runs again when its token is a minute old.
  std::string token_command;

  bool tls = false;                      // Any of the PEM files below turns it on too.
  std::string tls_ca;                    // Empty means the system's authorities.
  std::string tls_certificate, tls_key;  // For mutual TLS.

  std::chrono::seconds timeout = std::chrono::hours(1);  // For each call, with any wait for a build.
  // While the server is unavailable. The pauses double from 0.2 s up to 5 s.
  unsigned retries = 4;
};

}  // namespace opkiln::client
