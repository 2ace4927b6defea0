#pragma once

#include <httplib.h>

#include <array>
#include <atomic>
#include <chrono>

#include "support/files.h"

namespace opkiln::web {

// One client's socket, as cpp-httplib reads a request from it and writes the answer. The library's own stream
// times each read apart, so a client that drips its header would hold it for ever.
class Connection final : public httplib::Stream {
 public:
  using Clock = std::chrono::steady_clock;

  // `socket` does not block. `tls` may be null. The handshake and the header must be done within
  // `header_time`; after that, the client must never stall for `idle_time`.
  Connection(Descriptor socket, SSL_CTX* tls, Clock::duration header_time, Clock::duration idle_time);

  void end_header() { in_header_ = false; }
  // Tells the client that the answer is whole.
  void finish();

  // These three are for other threads.
  bool in_header() const { return in_header_; }
  // Since when the client has kept it waiting; the end of time if it does not.
  Clock::time_point stalled_since() const { return in_header_ ? opened_ : waiting_since_.load(); }
  // Makes every read and write fail.
  void drop();

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string& ip, int& port) const override;
  void get_local_ip_and_port(std::string& ip, int& port) const override;
  socket_t socket() const override { return socket_.number(); }

 private:
  // Repeats an operation of `bio_` while the socket is not ready for it and there is time left.
  template <class Operation>
  int patiently(Operation operation);

  const Descriptor socket_;
  std::unique_ptr<BIO, void (*)(BIO*)> bio_;
  const Clock::time_point opened_ = Clock::now();
  const Clock::duration header_time_, idle_time_;
  std::atomic<bool> in_header_ = true;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();

  std::array<char, 4096> buffer_{};
  std::string_view unread_;
  size_t header_bytes_ = 0;
};

}  // namespace opkiln::web
