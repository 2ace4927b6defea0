#include "server/program/settings.h"

#include <CLI/CLI.hpp>
#include <thread>

#include "server/base/refusal.h"
#include "server/fleet/names.h"
#include "server/program/settings_file.h"
#include "support/files.h"
#include "support/text.h"

namespace opkiln {
namespace {

constexpr const char* kFooter =
    R"(Each option is also a key of the settings file, without its dashes in front, and a variable such as
OPKILN_SERVER_LOG_LEVEL. A flag wins over the environment, and that over the file.

Example:
  opkiln-server --data /var/lib/opkiln --listen 127.0.0.1:7410)";

constexpr int64_t kMegabyte = 1'000'000, kExabyte = kMegabyte * kMegabyte * kMegabyte;

// Left to itself, CLI11 takes "" for 0, "010" for 8, and "-1" for the largest number there is.
std::string as_decimal(std::string& text) {
  const auto is_digit = [&](size_t i) { return i < text.size() && text[i] >= '0' && text[i] <= '9'; };
  text = CLI::detail::trim_copy(text);
  if (!is_digit(0) || text.starts_with("0x"))
    return fmt::format("'{}' does not start with a decimal digit", excerpt(text));
  while (text[0] == '0' && is_digit(1)) text.erase(0, 1);
  return "";
}

// Makes text a plain number within the range, by way of `units` if it has any.
CLI::Validator number(int64_t least, int64_t most, const CLI::Validator& units = {}) {
  const auto convert = [=](std::string& text) {
    std::string fault = as_decimal(text);
    try {
      if (fault.empty()) fault = units(text);
    } catch (const CLI::ValidationError& error) {
      fault = error.what();
    }
    return fault.empty() ? CLI::Range(least, most)(text) : fault;
  };
  return {convert, ""};
}

CLI::Validator size_from(int64_t least) { return number(least, kExabyte, CLI::AsSizeValue(true)); }

void add_count(CLI::App& app, const char* name, unsigned& count, const char* help, int least, int most) {
  app.add_option(name, count, help)
      ->transform(number(least, most))
      ->type_name(fmt::format("{}..{}", least, most));
}

template <class Bytes>
CLI::Option* add_size(CLI::App& app, const char* name, Bytes& bytes, const char* help, int64_t least = 1) {
  return app.add_option(name, bytes, help)->transform(size_from(least))->type_name("SIZE");
}

template <class Seconds>
CLI::Option* add_time(CLI::App& app, const char* name, Seconds& seconds, const char* help,
                      int64_t most_days) {
  const std::map<std::string, int64_t> seconds_in{{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}};
  const CLI::AsNumberWithUnit units(seconds_in, CLI::AsNumberWithUnit::UNIT_REQUIRED);
  return app.add_option(name, seconds, help)
      ->transform(number(1, most_days * seconds_in.at("d"), units))
      ->type_name("TIME");
}

void define_listeners(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Listening");
  app.add_option("--listen", settings.listen, "For gRPC; port 0 takes a free one")->type_name("HOST:PORT");
  app.add_option("--http", settings.http, "For the web page and downloads")->type_name("HOST:PORT");
  app.add_flag("--http-writes", settings.http_writes, "Also take uploads and checks there");
  app.add_option("--monitor", settings.monitor, "For /healthz, /readyz and /metrics")->type_name("HOST:PORT");
  app.add_option("--tls-cert", settings.tls.certificate, "The server's certificate chain")->type_name("FILE");
  app.add_option("--tls-key", settings.tls.key, "Its private key")->type_name("FILE");
  app.add_option("--tls-client-ca", settings.tls.client_ca, "Let in only clients that it certifies")
      ->type_name("FILE");
  app.add_flag("--allow-anonymous", settings.allow_anonymous, "Listen beyond loopback even without tokens");
}

void define_builds(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Builds");
  app.add_option("--compiler-cache", settings.compiler_cache, "ccache's folder, if not in the data folder")
      ->type_name("DIR");
  add_count(app, "--builds", settings.builds, "Builds at once", 1, 256);
  add_count(app, "--jobs", settings.jobs, "Compiles at once in each build", 1, 4096);
  app.add_option("--target", settings.targets,
                 "A further target, from a CMake toolchain file; may be repeated")
      ->type_name("NAME=FILE")
      ->default_str("");
  if (const char* home = std::getenv("ANDROID_NDK_HOME")) settings.android_ndk = home;
  app.add_option("--android-ndk", settings.android_ndk, "For the Android targets, if not ANDROID_NDK_HOME")
      ->type_name("DIR");
  app.add_flag("--no-build-ahead", settings.policy.builds_only_on_request, "Start no builds after an upload");
  app.add_option("--distcc-hosts", settings.distcc_hosts, "Workers, written as for DISTCC_HOSTS");
  app.add_option("--remote-cache", settings.remote_cache, "Compiled objects to share, such as redis://cache")
      ->type_name("URL");
}

void set_quotas(const std::vector<std::string>& entries, Quotas& quotas) {
  for (const std::string& entry : entries) {
    const size_t equals = entry.find('=');
    if (equals == std::string::npos) throw CLI::ValidationError("--quota", "write PRODUCT=SIZE");
    const std::string product = entry.substr(0, equals);
    std::string size = entry.substr(equals + 1);
    check_identifier("product", product);
    if (const std::string fault = size_from(1)(size); !fault.empty())
      throw CLI::ValidationError("--quota " + product, fault);
    quotas.by_product[product] = std::stoll(size);
  }
}

void define_storage(CLI::App& app, Settings& settings) {
  Policy& policy = settings.policy;
  app.option_defaults()->group("Storage");
  const auto set_retention = [&policy](unsigned days) { policy.retention.period = std::chrono::days(days); };
  app.add_option_function<unsigned>("--retention-days", set_retention,
                                    "How long unused builds and removed models stay")
      ->transform(number(0, 36'500))
      ->type_name("0..36500")
      ->default_str(std::to_string(policy.retention.period / std::chrono::days(1)));
  app.add_flag("--require-no-weights", policy.refuses_weights, "Take models only without their weights");
  add_size(app, "--disk-cap", policy.retention.max_bytes, "Remove them sooner above this size, such as 20GB")
      ->default_str("");
  add_size(app, "--default-quota", policy.quotas.of_each, "What each product may store")->default_str("");
  app.add_option_function<std::vector<std::string>>(
         "--quota", [&policy](const auto& entries) { set_quotas(entries, policy.quotas); },
         "What one product may store; may be repeated")
      ->type_name("PRODUCT=SIZE")
      ->allow_extra_args(false);

  app.add_option("--backup-dir", settings.backups.folder, "Write backups there")->type_name("DIR");
  add_time(app, "--backup-every", settings.backups.every_seconds, "Such as 30m, 6h or 7d", 366)
      ->default_str(fmt::format("{}h", settings.backups.every_seconds / 3600));
  add_count(app, "--backup-keep", settings.backups.keep, "How many of them stay", 1, 10'000);
}

void define_limits(CLI::App& app, Settings& settings) {
  constexpr int kMany = 100'000, kDay = 86'400;
  Limits& limits = settings.limits;
  app.option_defaults()->group("Limits");
  add_size(app, "--max-upload", limits.upload_bytes, "Of all files of one call");
  add_size(app, "--analysis-memory", settings.policy.analysis_bytes, "For all analyses at once",
           16 * kMegabyte);
  add_count(app, "--max-calls", limits.calls, "Calls and streams at once", 1, kMany);
  add_count(app, "--max-queue", limits.queue, "Builds that may wait", 1, kMany);
  add_count(app, "--idle-seconds", limits.idle_seconds, "For a stalled stream or connection", 1, kDay);
  add_count(app, "--drain-seconds", limits.drain_seconds, "For calls to end after SIGTERM", 1, kDay);
  add_count(app, "--compile-seconds", limits.compile_seconds, "For each compile", 1, kDay);
  add_size(app, "--compile-memory", limits.compile_bytes, "For each compile", kMegabyte);
}

void define_tasks(CLI::App& app, Settings& settings) {
  const auto add = [&](CLI::App& parent, const char* name, Task task, const char* purpose) {
    return parent.add_subcommand(name, purpose)->callback([&settings, task] { settings.task = task; });
  };
  CLI::App& token =
      *app.add_subcommand("token", "Create, list, revoke and confirm tokens")->require_subcommand(1);
  CLI::App* create = add(token, "create", Task::kCreateToken, "Print a new token, this once");
  create->add_option("NAME", settings.token.name, "For logs, and for revoking it")->required();
  const auto set_rights = [&settings](const std::string& name) {
    settings.token.rights = rights_named(name);
  };
  create->add_option_function<std::string>("--rights", set_rights)
      ->required()
      ->check(CLI::IsMember({"read", "write", "admin"}));
  create->add_option("-p,--product", settings.token.products, "One or more; none means all")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_time(*create, "--expires", settings.token_seconds, "After this time, such as 12h or 90d", 36'500);
  add(token, "list", Task::kListTokens, "List the tokens");
  add(token, "revoke", Task::kRevokeToken, "End a token at once")
      ->add_option("NAME", settings.token.name)
      ->required();
  CLI::App* confirm = add(token, "confirm", Task::kConfirmTokens, "Let restored tokens work again");
  confirm->add_option("NAME", settings.names, "Those that you know not to have been revoked since");
  confirm
      ->add_option("--revocations", settings.revocations, "All but those in the old folder's revoked-tokens")
      ->type_name("FILE");
  confirm->require_option(1);

  add(app, "backup", Task::kBackup, "Copy the data folder, also while it is served")
      ->add_option("DIR", settings.backup, "A new folder")
      ->required();
  add(app, "restore", Task::kRestore, "Fill a new data folder from a backup")
      ->add_option("DIR", settings.backup, "The backup")
      ->required();
  add(app, "verify", Task::kVerify, "Check every blob and row; exits with 1 if any is damaged");

  CLI::App& set_aside =
      *app.add_subcommand("set-aside", "Blobs that the catalog did not know")->require_subcommand(1);
  add(set_aside, "list", Task::kListSetAside, "List them");
  CLI::App* deletion = add(set_aside, "delete", Task::kDeleteSetAside, "Delete them for good");
  deletion->add_option("DIGEST", settings.names);
  deletion->add_flag("--all", settings.all);
  deletion->require_option(1);
}

std::vector<CLI::Option*> options_that_are_settings(CLI::App& app) {
  return app.get_options([&](const CLI::Option* option) {
    return option != app.get_help_ptr() && option != app.get_version_ptr();
  });
}

std::string variable_for(const CLI::Option& option) {
  std::string name = "OPKILN_SERVER_";
  for (const char letter : option.get_single_name())
    name += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

// A path in the settings file is relative to that file.
std::string anchored(const std::string& value, const CLI::Option& option, const Path& folder) {
  const std::string type = option.get_type_name();
  if (value.empty() || !(type.ends_with("FILE") || type == "DIR")) return value;
  const size_t start = type == "NAME=FILE" ? value.find('=') + 1 : 0;
  return value.substr(0, start) + (folder / value.substr(start)).string();
}

// Sets what neither a flag nor the environment has.
void apply_file(CLI::App& app, const std::string& file, Settings& settings) {
  std::vector<std::string> keys;
  for (const CLI::Option* option : options_that_are_settings(app)) keys.push_back(option->get_single_name());
  std::erase(keys, "settings");
  const SettingsFile content = read_settings_file(file);
  settings.trust = content.trust;
  for (const FileSetting& setting : content.settings) {
    try {
      if (std::find(keys.begin(), keys.end(), setting.key) == keys.end())
        refuse_unknown("setting", setting.key, keys);
      CLI::Option& option = *app.get_option("--" + setting.key);
      const bool is_blank_flag =
          option.get_items_expected_max() == 0 && setting.values == std::vector<std::string>{""};
      if (is_blank_flag || (setting.values.empty() && option.get_items_expected_max() <= 1))
        refuse(Error::Kind::kInvalid, "{} needs a value", setting.key);
      if (option.count() > 0 || setting.values.empty()) continue;
      for (const std::string& value : setting.values)
        option.add_result(anchored(value, option, Path(file).parent_path()));
      option.run_callback();
    } catch (const std::runtime_error& error) {
      refuse(Error::Kind::kInvalid, "{}: {}", setting.place, error.what());
    }
  }
}

void check_together(const Settings& settings) {
  const TlsFiles& tls = settings.tls;
  if (settings.data.empty()) refuse(Error::Kind::kInvalid, "--data is required; --help tells more");
  if (tls.certificate.empty() != tls.key.empty() || (!tls.client_ca.empty() && !tls.enabled())) {
    refuse(Error::Kind::kInvalid, "TLS needs both --tls-cert and --tls-key");
  }
  if (settings.http_writes && settings.http.empty())
    refuse(Error::Kind::kInvalid, "--http-writes needs --http");
  if (settings.backups.folder.empty()) return;
  const Path backups = std::filesystem::weakly_canonical(std::filesystem::absolute(settings.backups.folder));
  const Path from_data =
      backups.lexically_relative(std::filesystem::weakly_canonical(std::filesystem::absolute(settings.data)));
  if (*from_data.begin() != "..")
    refuse(Error::Kind::kInvalid, "--backup-dir must lie outside the data folder");
}

}  // namespace

std::variant<Settings, int> parse_settings(int argc, char** argv) {
  Settings settings{.jobs = std::max(1U, std::thread::hardware_concurrency())};
  std::string file;
  CLI::App app("Keeps a fleet's ONNX models, and builds each product's reduced kernel library.",
               "opkiln-server");
  app.fallthrough()->require_subcommand(0, 1);
  define_tasks(app, settings);
  app.footer(kFooter);
  app.set_version_flag("--version", OPKILN_VERSION);
  app.option_defaults()->always_capture_default();
  app.add_option("--settings", file, "A TOML file")->type_name("FILE");
  app.add_option("--data", settings.data, "The folder for the catalog, models and builds")->type_name("DIR");
  app.add_option("--log-level", settings.log_level)->check(CLI::IsMember({"info", "warn", "error"}));
  app.add_option("--log-format", settings.log_format)->check(CLI::IsMember({"text", "json"}));
  define_listeners(app, settings);
  define_builds(app, settings);
  define_storage(app, settings);
  define_limits(app, settings);
  for (CLI::Option* option : options_that_are_settings(app)) option->envname(variable_for(*option));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (!file.empty()) apply_file(app, file, settings);
  check_together(settings);
  return settings;
}

}  // namespace opkiln
