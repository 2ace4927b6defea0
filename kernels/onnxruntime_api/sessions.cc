// Sessions: loading, queries and Run.
#include <algorithm>
#include <cstdlib>

#include "api/session.h"
#include "onnxruntime_api/metadata.h"
#include "onnxruntime_api/options.h"
#include "onnxruntime_api/values.h"
#include "os/os.h"
#include "runtime/mapped_file.h"

namespace opkiln::onnxruntime {
namespace {

// ONNX Runtime lets threads share a session. Here they take turns.
struct SharedSession : Session {
  os::Mutex mutex;
  Arena scratch;
  Metadata* metadata = nullptr;
};

void ReleaseSession(SharedSession* session) {
  if (session == nullptr) return;
  std::free(session->metadata);
  session->~SharedSession();
  os::deallocate(session);
}

Status* open_session(const char* path, model::Bytes memory, int threads, SharedSession** out) {
  void* storage = os::allocate(sizeof(SharedSession));
  if (storage == nullptr) return out_of_memory();
  auto* session = new (storage) SharedSession;
  MappedFile file;
  Failure failure;
  Status* status = nullptr;
  const bool loaded = attempt(failure, [&] {
    session->load(path, memory, threads);
    if (path != nullptr) file.open(path);
    const Metadata metadata = read_metadata(path != nullptr ? file.bytes() : memory, session->scratch);
    status = hand_out_metadata(metadata, &session->metadata);
  });
  file.close();
  if (!loaded) {
    const bool absent = path != nullptr && !os::exists(path);
    status = complain(absent ? Code::kNoSuchFile : Code::kFail, "%s", failure.message);
  }
  if (status != nullptr) ReleaseSession(session);
  *out = status == nullptr ? session : nullptr;
  leave_vector_code();
  return status;
}

Status* CreateSession(const Options* environment, const os::NativeChar* native_path, const Options* options,
                      SharedSession** out) {
  char room[os::kMaxPath];
  const char* path = native_path != nullptr ? os::from_native(native_path, room) : nullptr;
  if (path == nullptr) return complain(Code::kInvalidArgument, "the model's path is NULL or no path");
  return open_session(path, {}, thread_count(*environment, options), out);
}

Status* CreateSessionFromArray(const Options* environment, const uint8_t* model, size_t bytes,
                               const Options* options, SharedSession** out) {
  return open_session(nullptr, {model, bytes}, thread_count(*environment, options), out);
}

using Side = std::span<const model::ValueId> model::Graph::*;
constexpr Side kInputs = &model::Graph::inputs, kOutputs = &model::Graph::outputs;

const model::Value* declared(const SharedSession* session, Side side, size_t index) {
  const std::span<const model::ValueId> ids = session->model().graph.*side;
  return index < ids.size() ? &session->model().values[ids[index]] : nullptr;
}

Status* out_of_range(size_t index) { return complain(Code::kFail, "index %zu is out of range", index); }

template <Side kSide>
Status* GetCount(const SharedSession* session, size_t* out) {
  return answer(out, (session->model().graph.*kSide).size());
}

template <Side kSide>
Status* GetName(const SharedSession* session, size_t index, Allocator* allocator, char** out) {
  const model::Value* value = declared(session, kSide, index);
  return value != nullptr ? hand_out_text(value->name, allocator, out) : out_of_range(index);
}

template <Side kSide>
Status* GetTypeInfo(const SharedSession* session, size_t index, TensorInfo** out) {
  const model::Value* value = declared(session, kSide, index);
  return value != nullptr ? hand_out_declared(value->type, out) : out_of_range(index);
}

Status* SessionGetOverridableInitializerCount(const SharedSession*, size_t* out) { return answer(out, 0); }

Status* SessionGetModelMetadata(const SharedSession* session, Metadata** out) {
  return hand_out_metadata(*session->metadata, out);
}

// Into the caller's tensor if there is one, and otherwise into a new one.
Status* deliver(const opkiln_tensor& result, Value*& value) {
  const size_t rank = result.rank;
  if (value == nullptr) {
    if (Status* status =
            CreateTensorAsOrtValue(default_allocator(), result.dims, rank, result.type, &value)) {
      return status;
    }
  }
  if (value->info.type != result.type || value->info.rank != rank ||
      !std::equal(result.dims, result.dims + rank, value->info.dims)) {
    return complain(Code::kInvalidArgument, "the tensor given for output '%s' has another type or shape",
                    result.name);
  }
  if (result.type != OPKILN_STRING && result.bytes != 0) std::memcpy(value->data, result.data, result.bytes);
  const auto* texts = static_cast<const opkiln_string*>(result.data);
  for (size_t i = 0; i < value->strings().size(); ++i) {
    if (Status* status = set_string(value, i, texts[i].data, texts[i].size)) return status;
  }
  return nullptr;
}

struct Wanted {
  size_t position;
  Value* value;
};

size_t position_of_output(const SharedSession& session, const char* name) {
  for (size_t i = 0; i < session.outputs().size(); ++i) {
    if (std::strcmp(session.outputs()[i].name, name) == 0) return i;
  }
  fail("the model has no output '%s'", name);
}

// Changes `outputs` only if all can be delivered.
Status* deliver_all(const opkiln_tensor* results, std::span<Wanted> wanted, Value** outputs) {
  Status* status = nullptr;
  for (Wanted& one : wanted) {
    if (status == nullptr) status = deliver(results[one.position], one.value);
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (status == nullptr) outputs[i] = wanted[i].value;
    if (outputs[i] == nullptr) ReleaseValue(wanted[i].value);
  }
  return status;
}

Status* Run(SharedSession* session, const RunOptions* options, const char* const* input_names,
            const Value* const* inputs, size_t input_count, const char* const* output_names,
            size_t output_count, Value** outputs) {
  if (options != nullptr && __atomic_load_n(&options->terminated, __ATOMIC_RELAXED)) {
    return complain(Code::kFail, "the run's terminate flag is set");
  }
  Failure failure;
  Status* status = nullptr;
  Code blame = Code::kInvalidArgument;
  os::lock(session->mutex);
  const bool ran = attempt(failure, [&] {
    session->scratch.rewind({});
    const std::span<opkiln_tensor> tensors = session->scratch.array<opkiln_tensor>(input_count);
    for (size_t i = 0; i < input_count; ++i) {
      if (input_names[i] == nullptr || inputs[i] == nullptr) fail("input %zu is NULL", i);
      const TensorInfo& info = inputs[i]->info;
      tensors[i] = {input_names[i], info.type,       static_cast<int32_t>(info.rank),
                    info.dims,      inputs[i]->data, inputs[i]->bytes};
    }
    const std::span<Wanted> wanted = session->scratch.array<Wanted>(output_count);
    for (size_t i = 0; i < output_count; ++i) {
      if (output_names[i] == nullptr) fail("the name of output %zu is NULL", i);
      wanted[i] = {position_of_output(*session, output_names[i]), outputs[i]};
    }
    session->bind(tensors);
    blame = Code::kFail;
    status = deliver_all(session->compute(), wanted, outputs);
  });
  os::unlock(session->mutex);
  leave_vector_code();
  return ran ? status : complain(blame, "%s", failure.message);
}

}  // namespace

void add_sessions(Table& table) {
  table.set(7, CreateSession);
  table.set(8, CreateSessionFromArray);
  table.set(9, Run);
  table.set(30, GetCount<kInputs>);
  table.set(31, GetCount<kOutputs>);
  table.set(32, SessionGetOverridableInitializerCount);
  table.set(33, GetTypeInfo<kInputs>);
  table.set(34, GetTypeInfo<kOutputs>);
  table.set(36, GetName<kInputs>);
  table.set(37, GetName<kOutputs>);
  table.set(95, ReleaseSession);
  table.set(111, SessionGetModelMetadata);
}

}  // namespace opkiln::onnxruntime
