#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "server/access/access.h"
#include "server/base/limits.h"
#include "server/fleet/policy.h"
#include "server/program/backup_schedule.h"

namespace opkiln {

enum class Task {
  kServe,
  kCreateToken,
  kListTokens,
  kRevokeToken,
  kConfirmTokens,
  kBackup,
  kRestore,
  kVerify,
  kListSetAside,
  kDeleteSetAside,
};

struct Settings {
  Task task = Task::kServe;
  std::string data;
  std::string listen = "127.0.0.1:7410";
  std::string http;  // Empty means no page and no downloads.
  bool http_writes = false;
  std::string monitor;  // Empty means none.
  TlsFiles tls;
  bool allow_anonymous = false;
  std::vector<TrustRule> trust;
  std::string compiler_cache;  // Empty means "ccache" in the data folder.
  unsigned builds = 2;         // More than one, so that a mere link need not wait for a long compile.
  unsigned jobs = 1;
  std::vector<std::string> targets;  // Each "NAME=TOOLCHAIN_FILE".
  std::string android_ndk;
  Policy policy;
  BackupSettings backups;
  std::string distcc_hosts, remote_cache;
  Limits limits;
  std::string log_level = "info", log_format = "text";

  // What tasks work on.
  Grant token;
  int64_t token_seconds = 0;  // 0 means for ever.
  std::string backup, revocations;
  std::vector<std::string> names;  // Of tokens, or of blobs.
  bool all = false;
};

// From flags, then the environment, then the settings file. The settings, or the status to exit with after
// help or an error has been printed.
std::variant<Settings, int> parse_settings(int argc, char** argv);

}  // namespace opkiln
