#include "runtime/rehearsal.h"

#include "base/failure.h"
#include "runtime/node_trace.h"

namespace opkiln {
namespace {

// A node's later steps rely on the checks of its earlier ones, so they do not run after a failure.
void execute_leniently(Rehearsal& rehearsal, NodeTrace& trace, const TraceEntry& entry) {
  const Kernel* kernel = trace.operation.kernel;
  if (&trace.operation == rehearsal.failed || (kernel != nullptr && kernel->record->random)) return;
  Failure failure;
  if (!attempt(failure, [&] { trace.execute(entry); })) rehearsal.failed = &trace.operation;
}

}  // namespace

bool rehearse(Program& body) {
  Environment& environment = body.environment();
  Rehearsal rehearsal = {execute_leniently};
  Rehearsal* outer = environment.rehearsal;
  Failure failure;
  environment.rehearsal = &rehearsal;
  const bool ran = attempt(failure, [&] { body.run(); });
  environment.rehearsal = outer;
  return ran;
}

}  // namespace opkiln
