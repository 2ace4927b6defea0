#include <spdlog/spdlog.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "server/fleet/fleet.h"
#include "server/libraries/queue.h"
#include "server/program/monitor.h"
#include "server/program/self_test.h"
#include "server/program/settings.h"
#include "server/program/tasks.h"
#include "server/rpc/rpc_server.h"
#include "server/telemetry/log.h"
#include "server/web/web_server.h"
#include "storage/properties.h"
#include "storage/tokens.h"
#include "support/text.h"

namespace opkiln {
namespace {

void warn_of_losses(storage::Store& store) {
  if (const storage::BlobTotals unknown = store.set_aside().totals(); unknown.count > 0) {
    spdlog::warn(
        "the catalog does not know {} of {} bytes, set aside in {}; if it is an older copy, start again "
        "with the right one, which takes them back; otherwise `opkiln-server set-aside delete` removes them",
        counted(unknown.count, "blob"), with_commas(unknown.bytes), store.set_aside().folder().string());
  }
  if (store.catalog().read(storage::list_tokens).empty() && store.catalog().read(storage::has_lost_tokens)) {
    spdlog::warn(
        "this folder has had tokens and its catalog has none, so nobody gets in until `token create`");
  }
  if (const std::string advice = store.catalog().read(tasks::advice_on_suspended_tokens); !advice.empty())
    spdlog::warn("{}", advice);
}

// Work that cannot be interrupted must not outlast the drain. An exit at any moment is as safe as a crash.
void exit_after(std::chrono::seconds drain) {
  std::thread([drain] {
    std::this_thread::sleep_for(drain + std::chrono::seconds(1));
    spdlog::warn("exiting with work in progress, as the drain time is up");
    std::_Exit(0);
  }).detach();
}

int serve(const Settings& settings) {
  // Threads inherit the mask, so only the wait below sees these.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  storage::Store store(settings.data);
  if (!settings.trust.empty()) {
    store.catalog().write([&](storage::Database& db) {
      storage::note_trusted_issuer(db);
      storage::reconcile_tokens(db, settings.data);
    });
  }
  warn_of_losses(store);
  const Access access(store.catalog(), settings.tls, settings.allow_anonymous, settings.trust);
  Planner planner(all_targets(settings.targets, settings.android_ndk), store.scratch());
  const Path cache =
      settings.compiler_cache.empty() ? Path(settings.data) / "ccache" : Path(settings.compiler_cache);
  Workshop workshop(store.scratch() / "workshop", std::filesystem::absolute(cache), settings.jobs,
                    settings.limits, {settings.distcc_hosts, settings.remote_cache});
  BuildQueue builds(store, planner, workshop, settings.builds, settings.limits.queue);
  Fleet fleet(store, planner, builds, settings.policy);
  const std::jthread upkeep([&](const std::stop_token& stop) { fleet.keep_up(stop); });
  const std::jthread ahead([&](const std::stop_token& stop) { fleet.build_ahead(stop); });
  std::optional<BackupSchedule> backups;
  if (!settings.backups.folder.empty()) backups.emplace(store, settings.backups);
  const SelfTest self_test(store.scratch(), workshop, !settings.distcc_hosts.empty());

  // The monitor comes before the listeners and so outlives them: it answers throughout the drain.
  std::atomic<bool> stopping = false;
  std::optional<Monitor> monitor;
  if (!settings.monitor.empty()) {
    monitor.emplace(settings.monitor, settings.limits, store, builds,
                    [&] { return stopping ? "stopping" : self_test.obstacle(); });
  }
  std::optional<WebServer> web;
  const RpcServer server(settings.listen, fleet, builds, access, settings.limits);
  if (!settings.http.empty())
    web.emplace(settings.http, access, fleet, builds, settings.limits, settings.http_writes);

  fmt::print("listening on {}\n", server.address());
  if (web) fmt::print("the page is at {}\n", web->url());
  if (monitor) fmt::print("monitor on http://{}\n", monitor->address());
  std::fflush(stdout);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  stopping = true;
  exit_after(std::chrono::seconds(settings.limits.drain_seconds));
  builds.stop();
  if (web) web->begin_drain();  // It runs beside that of gRPC, whose server is the first to be destroyed.
  return 0;
}

int perform(const Settings& settings) {
  switch (settings.task) {
    case Task::kCreateToken: return tasks::create_token(settings);
    case Task::kListTokens: return tasks::list_tokens(settings);
    case Task::kRevokeToken: return tasks::revoke_token(settings);
    case Task::kConfirmTokens: return tasks::confirm_tokens(settings);
    case Task::kBackup: return tasks::backup(settings);
    case Task::kRestore: return tasks::restore(settings);
    case Task::kVerify: return tasks::verify(settings);
    case Task::kListSetAside: return tasks::list_set_aside(settings);
    case Task::kDeleteSetAside: return tasks::delete_set_aside(settings);
    case Task::kServe: break;
  }
  return serve(settings);
}

}  // namespace
}  // namespace opkiln

int main(int argc, char** argv) {
  try {
    const auto parsed = opkiln::parse_settings(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    const auto& settings = std::get<opkiln::Settings>(parsed);
    opkiln::start_logging(settings.log_level, settings.log_format);
    return opkiln::perform(settings);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opkiln-server: %s\n", error.what());
    return 2;
  }
}
