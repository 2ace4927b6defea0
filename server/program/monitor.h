#pragma once

#include <functional>
#include <string>

#include "server/web/listener.h"

namespace opkiln {

namespace storage {
class Store;
}
class BuildQueue;

// Why the server should get no traffic now, or nothing.
using Obstacle = std::function<std::string()>;

// Serves /healthz, /readyz and /metrics over plain HTTP. It asks for no token, as probes have none, and so it
// tells nothing about any product.
class Monitor : public HttpListener {
 public:
  Monitor(const std::string& address, const Limits& limits, storage::Store& store, BuildQueue& builds,
          const Obstacle& obstacle);
};

}  // namespace opkiln
