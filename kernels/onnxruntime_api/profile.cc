#include "onnxruntime_api/profile.h"

#include <cinttypes>
#include <ctime>
#include <utility>

#include "base/failure.h"

namespace opkiln::onnxruntime {

// The fraction keeps the sessions of one second apart.
void Profile::start(const char* prefix, Arena& arena) {
  static constinit os::Mutex calendar;
  char date[24];
  const std::time_t now = std::time(nullptr);
  os::lock(calendar);
  std::strftime(date, sizeof date, "%Y-%m-%d_%H-%M-%S", std::localtime(&now));
  os::unlock(calendar);
  start_ = os::nanoseconds();
  const std::span<char> path = arena.array<char>(std::strlen(prefix) + 2 * sizeof date);
  std::snprintf(path.data(), path.size(), "%s_%s_%06d.json", prefix, date,
                static_cast<int>(start_ / 1000 % 1000000));
  file_ = os::create_file(path_ = path.data());
  if (file_ == nullptr) fail("cannot write the profile %s", path_);
  std::fputs("[\n", file_);
  add_event(nullptr, "session_initialization", start_, 0);
}

void Profile::add_run(int64_t start, std::span<Operation> operations) {
  if (file_ == nullptr) return;
  const int64_t whole = os::nanoseconds() - start;
  int64_t at = start;
  for (Operation& operation : operations) {
    if (operation.nanoseconds == 0) continue;
    std::fputs(",\n", file_);
    add_event(operation.node, "_kernel_time", at, operation.nanoseconds);
    at += std::exchange(operation.nanoseconds, 0);
  }
  std::fputs(",\n", file_);
  add_event(nullptr, "model_run", start, whole);
}

const char* Profile::end() {
  if (file_ == nullptr) return "";
  std::fputs("\n]\n", file_);
  std::fclose(std::exchange(file_, nullptr));
  return path_;
}

void Profile::add_event(const model::Node* node, const char* name, int64_t start, int64_t nanoseconds) {
  std::fprintf(
      file_, R"({"cat":"%s","pid":%d,"tid":0,"dur":%)" PRId64 R"(,"ts":%)" PRId64 R"(,"ph":"X","name":")",
      node != nullptr ? "Node" : "Session", os::process_id(), nanoseconds / 1000, (start - start_) / 1000);
  if (node != nullptr) write_text(node->name);
  std::fprintf(file_, R"(%s","args":{)", name);
  if (node != nullptr) {
    std::fputs(R"("provider":"CPUExecutionProvider","op_name":")", file_);
    write_text(node->op);
    std::fputc('"', file_);
  }
  std::fputs("}}", file_);
}

void Profile::write_text(std::string_view text) {
  for (const unsigned char byte : text)
    std::fprintf(file_, byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
}

}  // namespace opkiln::onnxruntime
