#include "runtime/context.h"

#include "runtime/recorder.h"

namespace opkiln {

Context::Context(Recorder& recorder)
    : attributes(*recorder.operation.node,
                 recorder.operation.kernel != nullptr ? recorder.operation.kernel->record->attributes() : ""),
      version(recorder.operation.node->version),
      inputs(recorder),
      parameters(recorder),
      outputs(recorder),
      memory(recorder),
      steps(recorder),
      node(recorder) {}

}  // namespace opkiln
