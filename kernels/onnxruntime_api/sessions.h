#pragma once

#include "api/session.h"
#include "onnxruntime_api/metadata.h"
#include "onnxruntime_api/options.h"
#include "onnxruntime_api/values.h"

namespace opkiln::onnxruntime {

// One of our sessions, for one run at a time.
struct Runner : Session {
  Arena scratch;
  Runner* next = nullptr;
};

// ONNX Runtime lets threads share a session. Each run that overlaps another gets a further runner, and all
// share the weights.
struct SharedSession {
  Runner first;
  Runner* idle = &first;
  os::Mutex mutex;
  int threads = 1;
  Metadata* metadata = nullptr;
};

// Changes `outputs` only if all can be delivered.
Status* Run(SharedSession* session, const Options* options, const char* const* input_names,
            const Value* const* inputs, size_t input_count, const char* const* output_names,
            size_t output_count, Value** outputs);

}  // namespace opkiln::onnxruntime
