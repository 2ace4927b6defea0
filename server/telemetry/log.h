// Structured logs. Code logs through spdlog; each line then carries the fields of its thread.
#pragma once

#include <string>
#include <string_view>

namespace opkiln {

// One line an event, on standard error. `format` is "text" (KEY=VALUE) or "json".
void start_logging(const std::string& level, const std::string& format);

std::string new_request_id();

// While it lives, each line that the thread logs has this field, unless its value is empty.
class LogField {
 public:
  LogField(const char* key, std::string_view value);
  LogField(const char* key, double value);
  LogField(const LogField&) = delete;
  ~LogField();
};

}  // namespace opkiln
