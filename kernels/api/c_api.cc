#include <cstdlib>

#include "api/session.h"
#include "base/failure.h"
#include "include/opkiln.h"

struct opkiln_session : opkiln::Session {};

namespace opkiln {
namespace {

bool report(opkiln_error* error, FunctionRef<void()> work) {
  Failure failure;
  const bool done = attempt(failure, work);
  static_assert(sizeof error->message == sizeof failure.message);
  if (!done && error != nullptr) std::memcpy(error->message, failure.message, sizeof failure.message);
#if defined(__AVX__)
  __builtin_ia32_vzeroupper();  // GCC leaves it out at -Os, and the caller's SSE code would pay.
#endif
  return done;
}

opkiln_session* open_session(const char* path, model::Bytes memory, int threads, opkiln_error* error) {
  opkiln_session* session = nullptr;
  const bool opened = report(error, [&] {
    require(path != nullptr || memory.data() != nullptr, "the model is NULL");
    void* storage = nullptr;
    require(posix_memalign(&storage, alignof(opkiln_session), sizeof(opkiln_session)) == 0, "out of memory");
    session = new (storage) opkiln_session;
    session->load(path, memory, threads);
  });
  if (opened) return session;
  opkiln_close(session);
  return nullptr;
}

}  // namespace
}  // namespace opkiln

opkiln_session* opkiln_open(const char* path, int threads, opkiln_error* error) {
  return opkiln::open_session(path, {}, threads, error);
}

opkiln_session* opkiln_open_memory(const void* model, size_t bytes, int threads, opkiln_error* error) {
  return opkiln::open_session(nullptr, {static_cast<const uint8_t*>(model), bytes}, threads, error);
}

void opkiln_close(opkiln_session* session) {
  if (session == nullptr) return;
  session->~opkiln_session();
  std::free(session);
}

const opkiln_tensor* opkiln_inputs(const opkiln_session* session, size_t* count) {
  *count = session->inputs().size();
  return session->inputs().data();
}

const opkiln_tensor* opkiln_outputs(const opkiln_session* session, size_t* count) {
  *count = session->outputs().size();
  return session->outputs().data();
}

const opkiln_tensor* opkiln_run(opkiln_session* session, const opkiln_tensor* inputs, size_t count,
                                opkiln_error* error) {
  const opkiln_tensor* outputs = nullptr;
  opkiln::report(error, [&] {
    opkiln::require(session != nullptr && (inputs != nullptr || count == 0), "an argument is NULL");
    outputs = session->run({inputs, count});
  });
  return outputs;
}

void opkiln_start_profile(opkiln_session* session) { session->start_profile(); }

int opkiln_profile(const opkiln_session* session, size_t index, opkiln_node_time* time) {
  if (index >= session->operations().size()) return 0;
  const opkiln::Operation& operation = session->operations()[index];
  *time = {operation.node->name.data(), operation.node->op.data(), operation.nanoseconds};
  return 1;
}
