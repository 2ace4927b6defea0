#include "api/cpu.h"
#include "api/report.h"
#include "api/session.h"
#include "base/extras.h"
#include "base/failure.h"
#include "include/opkiln.h"
#include "os/os.h"

namespace opkiln {
namespace {

// Of a file, of memory, or of another session's model.
opkiln_session* open_session(const char* path, const void* model, size_t bytes, bool stays,
                             const Session* other, int threads, opkiln_error* error) {
  opkiln_session* session = nullptr;
  const bool opened = report(error, [&] {
    require(path != nullptr || model != nullptr || other != nullptr, "the model is NULL");
    void* storage = os::allocate(sizeof(opkiln_session));
    require(storage != nullptr, "out of memory");
    session = new (storage) opkiln_session();
    if (other != nullptr) return session->share(*other, threads);
    session->load({path, {static_cast<const uint8_t*>(model), bytes}, stays}, threads);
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
  return opkiln::check_cpu(error) ? opkiln::open_session(path, nullptr, 0, false, nullptr, threads, error)
                                  : nullptr;
}

OPKILN_ANY_CPU opkiln_session* opkiln_open_memory(const void* model, size_t bytes, int threads,
                                                  opkiln_error* error) {
  return opkiln::check_cpu(error)
             ? opkiln::open_session(nullptr, model, bytes, false, nullptr, threads, error)
             : nullptr;
}

OPKILN_ANY_CPU opkiln_session* opkiln_open_mapped(const char* path, int threads, opkiln_error* error) {
  return opkiln::check_cpu(error) ? opkiln::open_session(path, nullptr, 0, true, nullptr, threads, error)
                                  : nullptr;
}

OPKILN_ANY_CPU opkiln_session* opkiln_open_borrowed(const void* model, size_t bytes, int threads,
                                                    opkiln_error* error) {
  return opkiln::check_cpu(error) ? opkiln::open_session(nullptr, model, bytes, true, nullptr, threads, error)
                                  : nullptr;
}

OPKILN_ANY_CPU opkiln_session* opkiln_share(const opkiln_session* session, int threads, opkiln_error* error) {
  return opkiln::check_cpu(error) ? opkiln::open_session(nullptr, nullptr, 0, false, session, threads, error)
                                  : nullptr;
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

void opkiln_cancel(opkiln_session* session) { session->cancel(); }

void opkiln_offer_buffers(opkiln_session* session, const opkiln_buffer* buffers) {
  session->offer_buffers(buffers);
}

opkiln_memory opkiln_memory_use(const opkiln_session* session) { return session->memory_use(); }

void opkiln_limit_memory(opkiln_session* session, size_t bytes) {
  session->limit_memory(bytes != 0 ? bytes : SIZE_MAX);
}

void opkiln_trim_memory(opkiln_session* session) { session->trim(); }

void opkiln_start_profile(opkiln_session* session) { session->start_profile(); }

const char* opkiln_explain(opkiln_session* session) {
  return opkiln::built_with(opkiln::Extra::kProfiling) ? session->explain() : nullptr;
}

int opkiln_profile(const opkiln_session* session, size_t index, opkiln_node_time* time) {
  if (!opkiln::built_with(opkiln::Extra::kProfiling) || index >= session->operations().size()) return 0;
  const opkiln::Operation& operation = session->operations()[index];
  *time = {operation.node->name.data(), operation.node->op.data(), operation.nanoseconds};
  return 1;
}
