#include "runtime/dry_run.h"

#include <utility>

#include "base/failure.h"
#include "runtime/recorder.h"

namespace opkiln {
namespace {

// A node's later steps rely on the checks of its earlier ones, so they do not run after a failure.
void execute_leniently(DryRun& self, Recorder& recorder, const Instruction& step) {
  const Kernel* kernel = recorder.operation.kernel;
  if (&recorder.operation == self.failed || (kernel != nullptr && kernel->record->random)) return;
  Failure failure;
  if (!attempt(failure, [&] { recorder.execute(step, /*is_constant=*/false); }))
    self.failed = &recorder.operation;
}

}  // namespace

bool dry_run(Program& body) {
  DryRun own = {execute_leniently};
  DryRun* outer = std::exchange(body.environment().dry_run, &own);
  Failure failure;
  const bool ran = attempt(failure, [&] { body.run(); });
  body.environment().dry_run = outer;
  return ran;
}

}  // namespace opkiln
