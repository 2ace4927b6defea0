#include "server/web/connection.h"

#include <netdb.h>
#include <openssl/err.h>
#include <poll.h>

namespace opkiln::web {
namespace {

constexpr size_t kMaxHeaderBytes = 64 << 10;
constexpr auto kLinger = std::chrono::seconds(2);
constexpr int kLingerPauseMilliseconds = 100;
constexpr size_t kMaxWriteBytes = 16 << 10;  // One record of TLS.

void describe(int (*get_name)(int, sockaddr*, socklen_t*), int socket, std::string& ip, int& port) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  if (get_name(socket, address, &size) != 0 ||
      getnameinfo(address, size, host.data(), host.size(), service.data(), service.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return;
  }
  ip = host.data();
  port = std::stoi(service.data());
}

}  // namespace

Connection::Connection(Descriptor socket, SSL_CTX* tls, Clock::duration header_time,
                       Clock::duration idle_time)
    : socket_(std::move(socket)),
      bio_(BIO_new_socket(socket_.number(), BIO_NOCLOSE), BIO_free_all),
      header_time_(header_time),
      idle_time_(idle_time) {
  if (!bio_) throw std::bad_alloc();
  if (tls == nullptr) return;
  BIO* secured = BIO_new_ssl(tls, /*client=*/0);
  if (secured == nullptr) throw std::bad_alloc();
  bio_.reset(BIO_push(secured, bio_.release()));
}

template <class Operation>
int Connection::patiently(Operation operation) {
  const auto start = Clock::now();
  const auto deadline = in_header_ ? opened_ + header_time_ : start + idle_time_;
  waiting_since_ = start;
  int result = -1;
  for (auto now = start; now < deadline; now = Clock::now()) {
    ERR_clear_error();
    result = operation();
    if (result > 0 || !BIO_should_retry(bio_.get())) break;
    pollfd ready{socket_.number(), static_cast<short>(BIO_should_write(bio_.get()) ? POLLOUT : POLLIN), 0};
    poll(&ready, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(deadline - now).count()));
  }
  waiting_since_ = Clock::time_point::max();
  return result;
}

ssize_t Connection::read(char* bytes, size_t size) {
  if (unread_.empty()) {
    if (in_header_ && header_bytes_ >= kMaxHeaderBytes) return -1;
    const int count =
        patiently([&] { return BIO_read(bio_.get(), buffer_.data(), static_cast<int>(buffer_.size())); });
    if (count <= 0) return count;
    unread_ = {buffer_.data(), static_cast<size_t>(count)};
    header_bytes_ += count;
  }
  const size_t copied = unread_.copy(bytes, size);
  unread_.remove_prefix(copied);
  return static_cast<ssize_t>(copied);
}

ssize_t Connection::write(const char* bytes, size_t size) {
  // cpp-httplib does not always come back for the rest, and takes 0 for a reason to try again.
  for (size_t sent = 0; sent < size;) {
    const int count = patiently([&] {
      return BIO_write(bio_.get(), bytes + sent, static_cast<int>(std::min(size - sent, kMaxWriteBytes)));
    });
    if (count <= 0) return -1;
    sent += count;
  }
  return static_cast<ssize_t>(size);
}

void Connection::finish() {
  BIO_ssl_shutdown(bio_.get());
  // To close on a body that is still arriving would reset the connection, and the client might miss our
  // refusal.
  shutdown(socket_.number(), SHUT_WR);
  pollfd readable{socket_.number(), POLLIN, 0};
  for (const auto end = Clock::now() + kLinger; !in_header_ && Clock::now() < end;) {
    if (poll(&readable, 1, kLingerPauseMilliseconds) <= 0 ||
        recv(socket_.number(), buffer_.data(), buffer_.size(), 0) <= 0)
      break;
  }
  drop();
}

void Connection::drop() { shutdown(socket_.number(), SHUT_RDWR); }

void Connection::get_remote_ip_and_port(std::string& ip, int& port) const {
  describe(getpeername, socket(), ip, port);
}

void Connection::get_local_ip_and_port(std::string& ip, int& port) const {
  describe(getsockname, socket(), ip, port);
}

}  // namespace opkiln::web
