// Sessions: loading, queries and Run.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "onnxruntime_api/holders.h"
#include "onnxruntime_api/metadata.h"
#include "onnxruntime_api/options.h"
#include "onnxruntime_api/sessions.h"
#include "onnxruntime_api/values.h"
#include "os/os.h"
#include "runtime/mapped_file.h"

namespace opkiln::onnxruntime {
namespace {

template <class Object>
Object* create() {
  void* storage = os::allocate(sizeof(Object));
  require(storage != nullptr, "out of memory");
  return new (storage) Object;
}

template <class Object>
void destroy(Object* object) {
  if (object != nullptr) object->~Object();
  os::deallocate(object);
}

void ReleaseSession(SharedSession* session) {
  if (session == nullptr) return;
  while (Runner* runner = session->idle) {
    session->idle = runner->next;
    if (runner != &session->first) destroy(runner);
  }
  std::free(session->metadata);
  destroy(session);
}

// Further runners take the sizes from the model.
void override_dimensions(const Session& session, const Options& options) {
  const model::Graph& graph = session.model().graph;
  for (const auto& [ids, described] :
       {std::pair(graph.inputs, session.inputs()), {graph.outputs, session.outputs()}}) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const model::Type* type = session.model().values[ids[i]].type;
      for (size_t axis = 0; type != nullptr && axis < type->shape.size(); ++axis) {
        auto& dimension = const_cast<model::Dimension&>(type->shape[axis]);
        const Options::Entry* entry = options.find(Options::Kind::kDimensionByName, dimension.name);
        if (entry == nullptr && dimension.denotation != nullptr)
          entry = options.find(Options::Kind::kDimensionByDenotation, dimension.denotation);
        if (entry == nullptr) continue;
        if (dimension.size >= 0 && dimension.size != entry->number)
          fail("the model fixes '%s' at another size", entry->key);
        dimension = {.size = const_cast<int64_t&>(described[i].dims[axis]) = entry->number};
      }
    }
  }
}

Status* open_session(const Options* environment, Weights::Origin origin, const Options* options,
                     SharedSession** out) {
  SharedSession* session = nullptr;
  MappedFile file;
  Failure failure;
  Status* status = nullptr;
  const bool loaded = attempt(failure, [&] {
    session = create<SharedSession>();
    const Options::Entry* folder =
        options == nullptr
            ? nullptr
            : options->find(Options::Kind::kConfig, "session.model_external_initializers_file_folder_path");
    if (folder != nullptr) origin.folder = folder->text;
    session->first.load(origin, session->threads = thread_count(*environment, options));
    if (options != nullptr) override_dimensions(session->first, *options);
    if (origin.path != nullptr) file.open(origin.path);
    const Metadata metadata =
        read_metadata(origin.path != nullptr ? file.bytes() : origin.memory, session->first.scratch);
    status = hand_out_metadata(metadata, &session->metadata);
  });
  file.close();
  if (!loaded) {
    const bool absent = origin.path != nullptr && !os::exists(origin.path);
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
  return open_session(environment, {.path = path}, options, out);
}

Status* CreateSessionFromArray(const Options* environment, const uint8_t* model, size_t bytes,
                               const Options* options, SharedSession** out) {
  return open_session(environment, {.memory = {model, bytes}}, options, out);
}

Status* CreateSessionWithPrepackedWeightsContainer(const Options* environment, const os::NativeChar* path,
                                                   const Options* options, void*, SharedSession** out) {
  return CreateSession(environment, path, options, out);
}

Status* CreateSessionFromArrayWithPrepackedWeightsContainer(const Options* environment, const uint8_t* model,
                                                            size_t bytes, const Options* options, void*,
                                                            SharedSession** out) {
  return CreateSessionFromArray(environment, model, bytes, options, out);
}

using Side = std::span<const model::ValueId> model::Graph::*;
constexpr Side kInputs = &model::Graph::inputs, kOutputs = &model::Graph::outputs,
               kOverridable = &model::Graph::overridable;

const model::Value* declared(const SharedSession* session, Side side, size_t index) {
  const std::span<const model::ValueId> ids = session->first.model().graph.*side;
  return index < ids.size() ? &session->first.model().values[ids[index]] : nullptr;
}

Status* out_of_range(size_t index) { return complain(Code::kFail, "index %zu is out of range", index); }

template <Side kSide>
Status* GetCount(const SharedSession* session, size_t* out) {
  return answer(out, (session->first.model().graph.*kSide).size());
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

// No profile is written.
Status* SessionGetProfilingStartTimeNs(const SharedSession*, uint64_t* out) { return answer(out, 0); }
Status* SessionEndProfiling(SharedSession*, Allocator* allocator, char** out) {
  return hand_out_text("", allocator, out);
}

Status* SessionGetModelMetadata(const SharedSession* session, Metadata** out) {
  return hand_out_metadata(*session->metadata, out);
}

struct Wanted {
  size_t position;
  Value* value;
};

// For each input, the position of the output that the caller wants in the same memory, or -1.
std::span<const int> lent_outputs(std::span<const Value* const> inputs, std::span<const Wanted> wanted,
                                  Arena& scratch) {
  const auto address_of = [](const Value& value) {
    return std::string_view(reinterpret_cast<const char*>(&value.data), sizeof value.data);
  };
  model::NameTable positions(scratch);
  for (const Wanted& output : wanted) {
    if (output.value != nullptr)
      positions.at(0, address_of(*output.value)) = static_cast<uint32_t>(output.position + 1);
  }
  const std::span<int> lent = scratch.array<int>(inputs.size());
  for (size_t i = 0; i < lent.size(); ++i)
    lent[i] = static_cast<int>(positions.find(0, address_of(*inputs[i]))) - 1;
  return lent;
}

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

// Null if all are running.
Runner* take_idle(SharedSession& session) {
  os::lock(session.mutex);
  Runner* runner = session.idle;
  if (runner != nullptr) session.idle = runner->next;
  os::unlock(session.mutex);
  return runner;
}

void put_back(SharedSession& session, Runner& runner) {
  os::lock(session.mutex);
  runner.next = std::exchange(session.idle, &runner);
  os::unlock(session.mutex);
}

}  // namespace

Status* Run(SharedSession* session, const Options* options, const char* const* input_names,
            const Value* const* inputs, size_t input_count, const char* const* output_names,
            size_t output_count, Value** outputs) {
  if (options != nullptr && __atomic_load_n(&options->terminated, __ATOMIC_RELAXED)) {
    return complain(Code::kFail, "the run's terminate flag is set");
  }
  Failure failure;
  Runner* runner = take_idle(*session);
  if (runner == nullptr &&
      !attempt(failure, [&] { (runner = create<Runner>())->share(session->first, session->threads); })) {
    destroy(runner);
    return complain(Code::kFail, "%s", failure.message);
  }

  Status* status = nullptr;
  Code blame = Code::kInvalidArgument;
  const bool ran = attempt(failure, [&] {
    Arena& scratch = runner->scratch;
    scratch.rewind({});
    const std::span<Wanted> wanted = scratch.array<Wanted>(output_count);
    for (size_t i = 0; i < output_count; ++i) {
      if (output_names[i] == nullptr) fail("the name of output %zu is NULL", i);
      wanted[i] = {runner->position_of_output(output_names[i]), outputs[i]};
    }
    const std::span<opkiln_tensor> tensors = scratch.array<opkiln_tensor>(input_count);
    for (size_t i = 0; i < input_count; ++i) {
      if (input_names[i] == nullptr || inputs[i] == nullptr) fail("input %zu is NULL", i);
      tensors[i] = view_of(*inputs[i], scratch);
      tensors[i].name = input_names[i];
    }
    runner->bind(tensors, lent_outputs({inputs, input_count}, wanted, scratch));
    blame = Code::kFail;
    status = deliver_all(runner->compute(), wanted, outputs);
  });
  put_back(*session, *runner);
  leave_vector_code();
  return ran ? status : complain(blame, "%s", failure.message);
}

void add_sessions(Table& table) {
  table.set(7, CreateSession);
  table.set(8, CreateSessionFromArray);
  table.set(9, Run);
  table.set(30, GetCount<kInputs>);
  table.set(31, GetCount<kOutputs>);
  table.set(32, GetCount<kOverridable>);
  table.set(33, GetTypeInfo<kInputs>);
  table.set(34, GetTypeInfo<kOutputs>);
  table.set(35, GetTypeInfo<kOverridable>);
  table.set(36, GetName<kInputs>);
  table.set(37, GetName<kOutputs>);
  table.set(38, GetName<kOverridable>);
  table.set(95, ReleaseSession);
  table.set(110, SessionEndProfiling);
  table.set(111, SessionGetModelMetadata);
  table.set(146, SessionGetProfilingStartTimeNs);
  table.set(168, CreateSessionWithPrepackedWeightsContainer);
  table.set(169, CreateSessionFromArrayWithPrepackedWeightsContainer);
}

}  // namespace opkiln::onnxruntime
