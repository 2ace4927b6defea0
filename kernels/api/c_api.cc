#include "api/cpu.h"
#include "api/session.h"
#include "base/failure.h"
#include "include/opkiln.h"
#include "os/os.h"

struct opkiln_session : opkiln::Session {};

namespace opkiln {
namespace {

bool report(opkiln_error* error, FunctionRef<void()> work) {
  Failure failure;
  const bool done = attempt(failure, work);
  static_assert(sizeof error->message == sizeof failure.message);
  if (!done && error != nullptr) std::memcpy(error->message, failure.message, sizeof failure.message);
  leave_vector_code();
  return done;
}

opkiln_session* open_session(const char* path, const void* model, size_t bytes, int threads,
                             opkiln_error* error) {
  opkiln_session* session = nullptr;
  const bool opened = report(error, [&] {
    require(path != nullptr || model != nullptr, "the model is NULL");
    void* storage = os::allocate(sizeof(opkiln_session));
    require(storage != nullptr, "out of memory");
    session = new (storage) opkiln_session;
    session->load(path, {static_cast<const uint8_t*>(model), bytes}, threads);
  });
  if (opened) return session;
  opkiln_close(session);
  return nullptr;
}

OPKILN_ANY_CPU bool check_cpu(opkiln_error* error) {
  return cpu_suffices(error != nullptr ? error->message : nullptr);
}

void close_session(opkiln_session* session) {
  session->~opkiln_session();
  os::deallocate(session);
}

const opkiln_tensor* run_session(opkiln_session* session, const opkiln_tensor* inputs, size_t count,
                                 opkiln_error* error) {
  const opkiln_tensor* outputs = nullptr;
  report(error, [&] {
    require(session != nullptr && (inputs != nullptr || count == 0), "an argument is NULL");
    session->bind({inputs, count});
    outputs = session->compute();
  });
  return outputs;
}

}  // namespace
}  // namespace opkiln

OPKILN_ANY_CPU opkiln_session* opkiln_open(const char* path, int threads, opkiln_error* error) {
  return opkiln::check_cpu(error) ? opkiln::open_session(path, nullptr, 0, threads, error) : nullptr;
}

OPKILN_ANY_CPU opkiln_session* opkiln_open_memory(const void* model, size_t bytes, int threads,
                                                  opkiln_error* error) {
  return opkiln::check_cpu(error) ? opkiln::open_session(nullptr, model, bytes, threads, error) : nullptr;
}

OPKILN_ANY_CPU void opkiln_close(opkiln_session* session) {
  if (session != nullptr) opkiln::close_session(session);
}

const opkiln_tensor* opkiln_inputs(const opkiln_session* session, size_t* count) {
  *count = session->inputs().size();
  return session->inputs().data();
}

const opkiln_tensor* opkiln_outputs(const opkiln_session* session, size_t* count) {
  *count = session->outputs().size();
  return session->outputs().data();
}

const opkiln_tensor* opkiln_overridable_inputs(const opkiln_session* session, size_t* count) {
  *count = session->overridable().size();
  return session->overridable().data();
}

OPKILN_ANY_CPU const opkiln_tensor* opkiln_run(opkiln_session* session, const opkiln_tensor* inputs,
                                               size_t count, opkiln_error* error) {
  if (session == nullptr && !opkiln::check_cpu(error)) return nullptr;
  return opkiln::run_session(session, inputs, count, error);
}

void opkiln_start_profile(opkiln_session* session) { session->start_profile(); }

int opkiln_profile(const opkiln_session* session, size_t index, opkiln_node_time* time) {
  if (index >= session->operations().size()) return 0;
  const opkiln::Operation& operation = session->operations()[index];
  *time = {operation.node->name.data(), operation.node->op.data(), operation.nanoseconds};
  return 1;
}
