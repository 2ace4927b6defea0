#include "server/program/backup_schedule.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

#include "server/telemetry/metrics.h"

namespace opkiln {

using std::chrono::seconds;

BackupSchedule::BackupSchedule(storage::Store& store, const BackupSettings& settings)
    : rotation_(store, settings.folder, settings.keep), period_(settings.every_seconds) {
  std::filesystem::create_directories(settings.folder);
  if (const auto backups = rotation_.list(); !backups.empty()) last_at_start_ = backups.front().time;
  metrics::set_last_backup(last_at_start_);
  thread_ = std::jthread(std::bind_front(&BackupSchedule::run, this));
}

void BackupSchedule::run(const std::stop_token& stop) {
  constexpr seconds kRetry = std::chrono::minutes(10);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any idle;
  seconds pause = period_ - std::clamp(seconds(std::time(nullptr) - last_at_start_), seconds(0), period_);
  while (!idle.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    pause = try_backup(stop) ? period_ : std::min(period_, kRetry);
  }
}

bool BackupSchedule::try_backup(const std::stop_token& stop) try {
  const storage::Rotation::Backup backup = rotation_.add([&] { return stop.stop_requested(); });
  metrics::set_last_backup(backup.time);
  metrics::count_backup(true);
  spdlog::info("wrote the backup {}", backup.folder.string());
  return true;
} catch (const std::exception& error) {
  if (stop.stop_requested()) return false;
  metrics::count_backup(false);
  spdlog::error("the backup failed: {}", error.what());
  return false;
}

}  // namespace opkiln
