#include "server/program/monitor.h"

#include <httplib.h>

#include <fstream>

#include "server/libraries/queue.h"
#include "server/telemetry/metrics.h"

namespace opkiln {
namespace {

using httplib::Request, httplib::Response;

constexpr int kMethodNotAllowed = 405, kUnavailable = 503;

int64_t count_rows(storage::Store& store, const std::string& table) {
  return store.catalog().read(
      [&](storage::Database& db) { return db.row<int64_t>("SELECT count(*) FROM " + table).value_or(0); });
}

int64_t resident_bytes() {
  int64_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

void read_gauges(storage::Store& store, BuildQueue& builds) {
  using metrics::set_gauge;
  const BuildQueue::Load load = builds.load();
  set_gauge("opkiln_builds_waiting", "Builds in the queue", load.waiting);
  set_gauge("opkiln_builds_running", "Builds under way", load.running);
  set_gauge("opkiln_products", "Products in the catalog", count_rows(store, "products"));
  set_gauge("opkiln_models", "Distinct models, configs and pins", count_rows(store, "models"));
  set_gauge("opkiln_stored_bytes", "Of models, builds and releases",
            store.catalog().read(storage::stored_bytes));
  const storage::BlobTotals unknown = store.set_aside().totals();
  set_gauge("opkiln_set_aside_blobs", "Blobs that the catalog does not know", unknown.count);
  set_gauge("opkiln_set_aside_bytes", "Of those blobs", unknown.bytes);
  set_gauge("opkiln_disk_free_bytes", "Left for the data folder",
            std::filesystem::space(store.scratch()).available);
  set_gauge("process_resident_memory_bytes", "Mapped files included", resident_bytes());
}

void set_handlers(httplib::Server& server, storage::Store& store, BuildQueue& builds,
                  const Obstacle& obstacle) {
  // It reads no request's body.
  server.set_pre_routing_handler([](const Request& request, Response& response) {
    using enum httplib::Server::HandlerResponse;
    if (request.method == "GET" || request.method == "HEAD") return Unhandled;
    response.status = kMethodNotAllowed;
    return Handled;
  });
  server.set_exception_handler([](const Request&, Response& response, const std::exception_ptr&) {
    response.status = kUnavailable;
    response.set_content("the data folder cannot be read\n", "text/plain");
  });
  server.Get("/healthz", [&store](const Request&, Response& response) {
    count_rows(store, "products");
    response.set_content("ok\n", "text/plain");
  });
  server.Get("/readyz", [obstacle](const Request&, Response& response) {
    const std::string reason = obstacle();
    if (!reason.empty()) response.status = kUnavailable;
    response.set_content(reason.empty() ? "ready\n" : reason + '\n', "text/plain");
  });
  server.Get("/metrics", [&store, &builds, obstacle](const Request&, Response& response) {
    read_gauges(store, builds);
    metrics::set_gauge("opkiln_ready", "1 while /readyz passes", obstacle().empty());
    response.set_content(metrics::collect(), "text/plain; version=0.0.4");
  });
}

}  // namespace

Monitor::Monitor(const std::string& address, const Limits& limits, storage::Store& store, BuildQueue& builds,
                 const Obstacle& obstacle)
    : HttpListener(address, {}, limits,
                   [&](httplib::Server& server) { set_handlers(server, store, builds, obstacle); }) {}

}  // namespace opkiln
