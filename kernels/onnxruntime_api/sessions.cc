// Sessions: loading and queries.
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/word_list.h"
#include "onnxruntime_api/metadata.h"
#include "onnxruntime_api/options.h"
#include "onnxruntime_api/sessions.h"
#include "onnxruntime_api/values.h"
#include "os/os.h"
#include "runtime/custom.h"
#include "runtime/mapped_file.h"

namespace opkiln::onnxruntime {
namespace {

void ReleaseSession(SharedSession* session) {
  if (session == nullptr) return;
  while (Runner* runner = session->idle) {
    session->idle = runner->next;
    if (runner != &session->first) destroy(runner);
  }
  std::free(session->metadata);
  release(session->threads);
  if (session->recycler != nullptr) session->recycler->close();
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

// We optimise as we plan, so the model to save is the one given. `path` may be the model's own.
void save_model(const char* path, model::Bytes bytes, const Session& session, const Weights::Origin& origin,
                const Options& options) {
  const Options::Entry* format = options.find(Options::Kind::kConfig, "session.save_model_format");
  const bool wants_ort =
      format != nullptr ? equals(format->text, "ORT") : std::string_view(path).ends_with(".ort");
  require(wants_ort == (session.model().format == model::Format::kOrt) &&
              !session.model().extras.contains(Extra::kExternalWeights),
          "opkiln saves a model only as it is: in the same format, and without external weights");
  char saved[os::kMaxPath], source[os::kMaxPath];
  if (origin.path != nullptr && os::resolve_path(origin.path, source) && os::resolve_path(path, saved) &&
      equals(saved, source))
    return;
  std::FILE* file = os::create_file(path);
  const bool is_written = file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (file == nullptr || std::fclose(file) != 0 || !is_written) fail("cannot write the model to %s", path);
}

void load(SharedSession& session, const Options& environment, Weights::Origin origin,
          const Options& options) {
  const Options::Entry* folder =
      options.find(Options::Kind::kConfig, "session.model_external_initializers_file_folder_path");
  if (folder != nullptr) origin.folder = folder->text;
  session.first.load(origin, 1);
  (session.recycler = create<Recycler>())->most_spares = session.first.outputs().size();
  override_dimensions(session.first, options);
  if constexpr (kHasCustomOperators) register_domains(session.first, options);
  if (options.uses_global_threads && environment.global_threads != nullptr) {
    session.threads = retain(environment.global_threads);
  } else {
    start_threads(options.threads, session.threads);
  }
  const char* prefix = built_with(Extra::kProfiling) ? options.text_of(Options::Kind::kProfile) : nullptr;
  if (prefix != nullptr) session.profile.start(prefix, session.first.arena);
}

Status* open_session(const Options* environment, const Weights::Origin& origin, const Options* given,
                     SharedSession** out) {
  const Options options = given != nullptr ? *given : Options();
  SharedSession* session = nullptr;
  MappedFile file;
  Failure failure;
  Status* status = nullptr;
  const bool loaded = attempt(failure, [&] {
    load(*(session = create<SharedSession>()), *environment, origin, options);
    if (origin.path != nullptr) file.open(origin.path);
    const model::Bytes bytes = origin.path != nullptr ? file.bytes() : origin.memory;
    if (const char* path = options.text_of(Options::Kind::kSavedModel))
      save_model(path, bytes, session->first, origin, options);
    status = hand_out_metadata(read_metadata(bytes, session->first.scratch), &session->metadata);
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

Status* SessionGetProfilingStartTimeNs(const SharedSession* session, uint64_t* out) {
  return answer(out, session->profile.start_time());
}

Status* SessionEndProfiling(SharedSession* session, Allocator* allocator, char** out) {
  os::lock(session->mutex);
  const char* path = session->profile.end();
  os::unlock(session->mutex);
  return hand_out_text(path, allocator, out);
}

Status* SessionGetModelMetadata(const SharedSession* session, Metadata** out) {
  return hand_out_metadata(*session->metadata, out);
}

}  // namespace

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
