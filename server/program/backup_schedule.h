#pragma once

#include <string>
#include <thread>

#include "storage/rotation.h"

namespace opkiln {

struct BackupSettings {
  std::string folder;  // Empty means none are made.
  unsigned every_seconds = 24 * 60 * 60;
  unsigned keep = 7;
};

// From construction to destruction, writes a backup whenever the last good one is too old.
class BackupSchedule {
 public:
  BackupSchedule(storage::Store& store, const BackupSettings& settings);

 private:
  void run(const std::stop_token& stop);
  bool try_backup(const std::stop_token& stop);

  storage::Rotation rotation_;
  const std::chrono::seconds period_;
  std::time_t last_at_start_ = 0;
  std::jthread thread_;
};

}  // namespace opkiln
