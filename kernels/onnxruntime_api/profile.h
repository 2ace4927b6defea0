#pragma once

#include <cstdio>

#include "os/os.h"
#include "runtime/operation.h"

namespace opkiln::onnxruntime {

// A file in Chrome's trace format, with the events of ONNX Runtime's. One thread at a time may use it.
class Profile {
 public:
  ~Profile() { end(); }

  // Calls `fail` if the file cannot be made.
  void start(const char* prefix, Arena& arena);

  // Takes the times out of the operations. Their events follow each other from the run's start.
  void add_run(int64_t start, std::span<Operation> operations);

  // Returns the file's path, or "" if none was open.
  const char* end();

  int64_t start_time() const { return start_; }

 private:
  void add_event(const model::Node* node, const char* name, int64_t start, int64_t nanoseconds);
  void write_text(std::string_view text);

  std::FILE* file_ = nullptr;
  const char* path_ = "";
  int64_t start_ = 0;
};

}  // namespace opkiln::onnxruntime
