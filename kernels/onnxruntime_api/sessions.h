#pragma once

#include "api/session.h"
#include "onnxruntime_api/metadata.h"
#include "onnxruntime_api/options.h"
#include "onnxruntime_api/profile.h"
#include "onnxruntime_api/recycler.h"
#include "onnxruntime_api/threads.h"
#include "onnxruntime_api/values.h"

namespace opkiln::onnxruntime {

// One of our sessions, for one run at a time.
struct Runner : Session {
  Arena arena, scratch;
  size_t* last_bytes = nullptr;  // Of each output.
  Runner* next = nullptr;
};

// ONNX Runtime lets threads share a session. Each run that overlaps another gets a further runner, and all
// share the weights and the threads.
struct SharedSession {
  bool is_profiled() const { return built_with(Extra::kProfiling) && profile.start_time() != 0; }

  Runner first;
  Runner* idle = &first;
  os::Mutex mutex;  // For `idle` and the profile.
  Threads* threads = nullptr;
  Recycler* recycler = nullptr;
  Profile profile;
  Metadata* metadata = nullptr;
};

// custom/domains.cc. Calls `fail` if a node is left without a kernel.
void register_domains(Session& session, const Options& options);

// Changes the pointers in `out` only if all can be delivered.
Status* Run(SharedSession* session, const Options* options, const char* const* input_names,
            const Value* const* inputs, size_t input_count, const char* const* output_names,
            size_t output_count, Value** out);

}  // namespace opkiln::onnxruntime
