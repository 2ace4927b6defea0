#pragma once

#include <memory>
#include <string>

namespace opkiln {

class Access;
class BuildQueue;
class Fleet;
struct Limits;

// Serves the gRPC API, with health checks and reflection, from construction to destruction.
class RpcServer {
 public:
  // `address` is HOST:PORT; port 0 takes a free one. Throws std::runtime_error if it cannot listen.
  RpcServer(const std::string& address, Fleet& fleet, BuildQueue& builds, const Access& access,
            const Limits& limits);
  // Takes no more calls, and gives those in progress the drain time to end.
  ~RpcServer();

  const std::string& address() const { return address_; }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace opkiln
