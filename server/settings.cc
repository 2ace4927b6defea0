#include "server/settings.h"

#include <CLI/CLI.hpp>
#include <thread>

namespace opkiln {

std::variant<Settings, int> parse_settings(int argc, char** argv) {
  Settings settings{.jobs = std::max(1U, std::thread::hardware_concurrency())};
  CLI::App app("Keeps a fleet's ONNX models, and builds each product's reduced kernel library.",
               "opkiln-server");
  app.footer("Example:\n  opkiln-server --data /var/lib/opkiln --listen 127.0.0.1:7410");
  app.set_version_flag("--version", OPKILN_VERSION);
  app.add_option("--data", settings.data, "The folder for the catalog, models and builds")
      ->required()
      ->type_name("DIR");
  app.option_defaults()->always_capture_default();
  app.add_option("--listen", settings.listen, "Port 0 takes a free one")->type_name("HOST:PORT");
  app.add_option("--http", settings.http, "Also serve the web page and downloads here")
      ->type_name("HOST:PORT");
  app.add_option("--compiler-cache", settings.compiler_cache, "ccache's folder, if not in the data folder")
      ->type_name("DIR");
  app.add_option("--builds", settings.builds, "Builds at once")->check(CLI::Range(1, 256));
  app.add_option("--jobs", settings.jobs, "Compiles at once in each build")->check(CLI::Range(1, 4096));
  app.add_option("--target", settings.targets,
                 "A further target, from a CMake toolchain file; may be repeated")
      ->type_name("NAME=FILE")
      ->default_str("");
  app.add_option("--retention-days", settings.retention_days,
                 "How long unused builds and removed models stay");
  uint64_t cap = 0;
  const CLI::Option* capped =
      app.add_option("--disk-cap", cap, "Remove them sooner above this size, such as 20GB")
          ->transform(CLI::AsSizeValue(true).description(""))
          ->type_name("SIZE")
          ->default_str("");
  app.add_option("--log-level", settings.log_level)->check(CLI::IsMember({"info", "warn", "error"}));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (*capped) settings.disk_cap = static_cast<int64_t>(cap);
  return settings;
}

}  // namespace opkiln
