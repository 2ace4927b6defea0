#include "api/session.h"

#include "api/border.h"
#include "base/failure.h"
#include "base/untraced.h"
#include "os/os.h"
#include "runtime/mapped_file.h"
#include "runtime/weights.h"
#include "types/raw.h"

namespace opkiln {
namespace {

constexpr int kMaxThreads = 256;

// Resolved, and without a final '/', also where it is the root.
const char* resolved_folder(const char* folder, Arena& arena) {
  char* resolved = arena.array<char>(os::kMaxPath).data();
  if (!os::resolve_path(folder, resolved)) return nullptr;
  if (char& last = resolved[std::strlen(resolved) - 1]; last == '/') last = '\0';
  return resolved;
}

}  // namespace

void Session::load(const char* path, model::Bytes memory, int threads, const char* folder) {
  if (threads < 1 || threads > kMaxThreads) fail("threads must be from 1 to %d", kMaxThreads);
  Arena& arena = environment_.arena;
  MappedFile file;
  Failure failure;
  bool loaded = false;
  {
    Arena scratch;
    loaded = attempt(failure, [&] {
      if (path != nullptr) {
        file.open(path);
        memory = file.bytes();
        const size_t size = std::string_view(path).find_last_of(os::kSeparators) + 1;
        folder = size != 0 ? scratch.copy({path, size}).data() : ".";
      }
      if (folder != nullptr) environment_.folder = resolved_folder(folder, arena);
      const model::Model& model = read_model(memory, arena, scratch);
      environment_.slots = arena.array<Slot>(model.values.size());
      for (size_t id = 0; id < model.values.size(); ++id) {
        const model::Tensor* stored = model.values[id].initializer;
        if (stored == nullptr) continue;
        environment_.slots[id].tensor = load_weight(*stored, environment_.folder, arena);
        file.release(stored->bytes);
      }
      environment_.model = &model;
      program_ = new (arena.allocate(1, sizeof(Program))) Program(environment_, model.graph);
    });
  }
  file.close();
  if (!loaded) fail("%s", failure.message);
  const model::Graph& graph = environment_.model->graph;
  feedable_ = arena.array<opkiln_tensor>(graph.inputs.size() + graph.overridable.size());
  outputs_ = arena.array<opkiln_tensor>(graph.outputs.size());
  describe(graph.inputs, feedable_.data());
  describe(graph.overridable, feedable_.data() + graph.inputs.size());
  describe(graph.outputs, outputs_.data());
  overrides_ = arena.array<Override>(graph.overridable.size());
  environment_.pool.start(threads, arena);
}

void Session::describe(std::span<const model::ValueId> ids, opkiln_tensor* described) {
  for (const model::ValueId id : ids) {
    const model::Value& value = environment_.model->values[id];
    const char* name = value.name.empty() ? "" : value.name.data();
    Failure failure;
    if (!attempt(failure, [&] { judge_border_type(value.type); }))
      fail("opkiln has no support for '%s', with %s", name, failure.message);
    *described++ = declare_value(name, value.type, environment_.arena);
  }
}

void Session::bind(std::span<const opkiln_tensor> given) {
  staged_.rewind({});
  const size_t required = inputs().size();
  const auto bound = staged_.array<const opkiln_tensor*>(feedable_.size());
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].name == nullptr && i >= required) fail("the model has only %zu inputs", required);
    const size_t index = given[i].name != nullptr ? position_of(given[i].name) : i;
    if (bound[index] != nullptr) fail("input '%s' is given twice", feedable_[index].name);
    bound[index] = &given[i];
  }
  for (size_t i = 0; i < required; ++i) set_input(i, bound[i]);
  for (size_t i = required; i < bound.size(); ++i) set_override(i - required, bound[i]);
}

const opkiln_tensor* Session::compute() {
  program_->run();
  results_.rewind({});
  const std::span<opkiln_tensor> results = results_.array<opkiln_tensor>(outputs_.size());
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = let_out(program_->output(i), outputs_[i].type == OPKILN_OPTIONAL, results_);
    results[i].name = outputs_[i].name;
  }
  return results.data();
}

size_t Session::position_of(const char* input_name) const {
  for (size_t i = 0; i < feedable_.size(); ++i) {
    if (std::strcmp(feedable_[i].name, input_name) == 0) return i;
  }
  fail("the model has no input '%s'", input_name);
}

void Session::set_input(size_t index, const opkiln_tensor* given) {
  const opkiln_tensor& declared = feedable_[index];
  if (given == nullptr || holds_values(declared) || given->type == OPKILN_STRING) {
    return program_->set_input(Untraced::step(), index, take_in(declared, given, staged_));
  }
  const Tensor tensor = check_tensor(declared, *given);
  widen(tensor.type, given->data, tensor.count(),
        Untraced::open(program_->prepare_input(index, tensor.type, tensor.shape).data));
}

// An initializer is a weight until a run first overrides it, and a variable from then on.
void Session::set_override(size_t index, const opkiln_tensor* given) {
  Override& state = overrides_[index];
  if (given == nullptr && state.memory == nullptr) return;
  const Tensor value = given != nullptr ? take_in(overridable()[index], given, staged_) : state.initializer;
  Tensor& current = environment_.slots[model().graph.overridable[index]].tensor;
  if (state.memory == nullptr) {
    state = {current, &environment_.arena.child()};
    program_->unfold();
  }
  const Tensor before = current;
  current = {};
  state.memory->rewind({});
  current = deep_copy(Untraced::step(), value, *state.memory);
  const bool in_place = current.data == before.data && current.shape == before.shape;
  if (!in_place || current.type != before.type || current.type == kString) program_->forget();
}

}  // namespace opkiln
