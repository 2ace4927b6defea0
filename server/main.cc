#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdio>

#include "server/build/queue.h"
#include "server/fleet/fleet.h"
#include "server/rpc/rpc_server.h"
#include "server/settings.h"
#include "server/web/web_server.h"

namespace opkiln {
namespace {

void serve(const Settings& settings) {
  // Threads inherit the mask, so only the wait below sees these.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  storage::Store store(settings.data);
  const Access access(store.catalog(), settings.tls, settings.allow_anonymous);
  Planner planner(all_targets(settings.targets));
  const Path cache =
      settings.compiler_cache.empty() ? Path(settings.data) / "ccache" : Path(settings.compiler_cache);
  Workshop workshop(store.scratch() / "workshop", std::filesystem::absolute(cache), settings.jobs);
  BuildQueue builds(store, planner, workshop, settings.builds);
  Fleet fleet(store, planner, builds, {std::chrono::days(settings.retention_days), settings.disk_cap});
  const std::jthread upkeep([&](const std::stop_token& stop) { fleet.keep_up(stop); });
  const RpcServer server(settings.listen, fleet, builds);
  std::optional<WebServer> web;
  if (!settings.http.empty()) web.emplace(settings.http, access, fleet, builds);

  fmt::print("listening on {}\n", server.address());
  if (web) fmt::print("the page is at {}\n", web->url());
  std::fflush(stdout);
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  builds.stop();
}

}  // namespace
}  // namespace opkiln

int main(int argc, char** argv) {
  try {
    const auto parsed = opkiln::parse_settings(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    const auto& settings = std::get<opkiln::Settings>(parsed);
    spdlog::set_default_logger(spdlog::stderr_color_mt("server"));
    spdlog::set_level(spdlog::level::from_str(settings.log_level));
    opkiln::serve(settings);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opkiln-server: %s\n", error.what());
    return 2;
  }
}
