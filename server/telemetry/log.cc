#include "server/telemetry/log.h"

#include <fmt/chrono.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "support/sha256.h"
#include "support/text.h"

namespace opkiln {
namespace {

struct Field {
  const char* key;
  std::string json;
};

thread_local std::vector<Field> fields;

// As a JSON string, so that no text can end a line, forge a field or command a terminal.
std::string as_json(std::string_view text) { return nlohmann::json(printable_lines(text)).dump(); }

std::string_view bare_if_plain(std::string_view json) {
  const bool plain = json.starts_with('"') && json.find_first_of(" =\\") == std::string_view::npos;
  return plain ? json.substr(1, json.size() - 2) : json;
}

class Formatter final : public spdlog::formatter {
 public:
  explicit Formatter(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& event, spdlog::memory_buf_t& line) override {
    const auto milliseconds = event.time.time_since_epoch() / std::chrono::milliseconds(1);
    std::vector<Field> all{
        {"time", fmt::format("\"{:%FT%T}.{:03}Z\"", fmt::gmtime(milliseconds / 1000), milliseconds % 1000)},
        {"level", fmt::format("\"{}\"", spdlog::level::to_string_view(event.level))},
        {"message", as_json({event.payload.data(), event.payload.size()})}};
    all.insert(all.end(), fields.begin(), fields.end());
    const auto out = std::back_inserter(line);
    for (const auto& [key, json] : all) {
      if (json == R"("")") continue;
      if (json_) {
        fmt::format_to(out, "{}\"{}\":{}", line.size() ? ',' : '{', key, json);
      } else {
        fmt::format_to(out, "{}{}={}", line.size() ? " " : "", key, bare_if_plain(json));
      }
    }
    fmt::format_to(out, "{}\n", json_ ? "}" : "");
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<Formatter>(json_); }

 private:
  const bool json_;
};

}  // namespace

void start_logging(const std::string& level, const std::string& format) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("server"));
  spdlog::set_formatter(std::make_unique<Formatter>(format == "json"));
  spdlog::set_level(spdlog::level::from_str(level));
}

std::string new_request_id() {
  constexpr size_t kBytes = 8;
  return random_hex(kBytes);
}

LogField::LogField(const char* key, std::string_view value) { fields.push_back({key, as_json(value)}); }

LogField::LogField(const char* key, double value) { fields.push_back({key, fmt::format("{:.1f}", value)}); }

LogField::~LogField() { fields.pop_back(); }

}  // namespace opkiln
