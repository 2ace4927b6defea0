#include "api/session.h"

#include <algorithm>

#include "base/failure.h"
#include "base/untraced.h"
#include "os/os.h"
#include "runtime/mapped_file.h"
#include "runtime/weights.h"
#include "types/raw.h"

namespace opkiln {
namespace {

constexpr int kMaxThreads = 256;

size_t bytes_at_the_border(const Tensor& tensor) {
  return tensor.type == kString ? tensor.count() * sizeof(opkiln_string)
                                : raw_bytes(tensor.type, tensor.count());
}

// Resolved, and without a final '/', also where it is the root.
const char* folder_of(const char* path, Arena& arena) {
  const size_t size = std::string_view(path).find_last_of(os::kSeparators) + 1;
  char* resolved = arena.array<char>(os::kMaxPath).data();
  if (!os::resolve_path(size != 0 ? arena.copy({path, size}).data() : ".", resolved)) return nullptr;
  if (char& last = resolved[std::strlen(resolved) - 1]; last == '/') last = '\0';
  return resolved;
}

}  // namespace

void Session::load(const char* path, model::Bytes memory, int threads) {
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
        environment_.folder = folder_of(path, arena);
      }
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
  inputs_ = describe(environment_.model->graph.inputs);
  outputs_ = describe(environment_.model->graph.outputs);
  environment_.pool.start(threads, arena);
}

std::span<const opkiln_tensor> Session::describe(std::span<const model::ValueId> ids) {
  const std::span<opkiln_tensor> described = environment_.arena.array<opkiln_tensor>(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const model::Value& value = environment_.model->values[ids[i]];
    described[i] = {.name = value.name.empty() ? "" : value.name.data(), .rank = -1};
    if (value.type == nullptr) continue;
    Failure failure;
    if (!attempt(failure, [&] { judge_border_type(value.type); }))
      fail("opkiln has no support for '%s', with %s", described[i].name, failure.message);
    described[i].type = static_cast<int32_t>(value.type->element);
    if (!value.type->has_shape) continue;
    const std::span<int64_t> dims = environment_.arena.array<int64_t>(value.type->shape.size());
    for (size_t axis = 0; axis < dims.size(); ++axis)
      dims[axis] = std::max<int64_t>(value.type->shape[axis].size, -1);
    described[i].rank = static_cast<int32_t>(dims.size());
    described[i].dims = dims.data();
  }
  return described;
}

void Session::bind(std::span<const opkiln_tensor> inputs) {
  staged_.rewind({});
  const std::span<opkiln_tensor> bound = staged_.array<opkiln_tensor>(inputs_.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t index = inputs[i].name != nullptr ? position_of(inputs[i].name) : i;
    if (index >= bound.size()) fail("the model has only %zu inputs", bound.size());
    if (bound[index].name != nullptr) fail("input '%s' is given twice", inputs_[index].name);
    bound[index] = inputs[i];
    bound[index].name = inputs_[index].name;
  }
  for (size_t i = 0; i < bound.size(); ++i) {
    if (bound[i].name == nullptr) fail("input '%s' is missing", inputs_[i].name);
    set_input(i, bound[i]);
  }
}

const opkiln_tensor* Session::compute() {
  program_->run();
  results_.rewind({});
  const std::span<opkiln_tensor> results = results_.array<opkiln_tensor>(outputs_.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = result(i);
  return results.data();
}

size_t Session::position_of(const char* input_name) const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (std::strcmp(inputs_[i].name, input_name) == 0) return i;
  }
  fail("the model has no input '%s'", input_name);
}

void Session::set_input(size_t index, const opkiln_tensor& given) {
  const opkiln_tensor& declared = inputs_[index];
  Tensor tensor = {.kind = Tensor::Kind::kTensor, .type = element_type(given.type)};
  if (!kStorable.contains(tensor.type) || (declared.type != 0 && given.type != declared.type)) {
    fail("input '%s' is %s; the model wants %s", given.name, name_of(tensor.type),
         name_of(element_type(declared.type)));
  }
  if (given.rank < 0 || (given.rank > 0 && given.dims == nullptr))
    fail("input '%s' has no shape", given.name);
  tensor.shape = std::span(given.dims, given.rank);
  bool fits = declared.rank < 0 || declared.rank == given.rank;
  for (int axis = 0; fits && axis < declared.rank; ++axis) {
    fits = declared.dims[axis] < 0 || declared.dims[axis] == given.dims[axis];
  }
  if (!fits) {
    fail("input '%s' has shape %s; the model wants %s", given.name, tensor.shape.text().chars,
         Shape(std::span(declared.dims, declared.rank)).text().chars);
  }
  if (given.bytes != bytes_at_the_border(tensor) || (given.data == nullptr && given.bytes != 0)) {
    fail("input '%s' must have %zu bytes of data", given.name, bytes_at_the_border(tensor));
  }

  if (tensor.type != kString) {
    widen(tensor.type, given.data, tensor.count(),
          Untraced::open(program_->prepare_input(index, tensor.type, tensor.shape).data));
    return;
  }
  const std::span<std::string_view> strings = staged_.array<std::string_view>(tensor.count());
  const auto* texts = static_cast<const opkiln_string*>(given.data);
  for (size_t i = 0; i < strings.size(); ++i) strings[i] = {texts[i].data, texts[i].size};
  tensor.data = strings.data();
  program_->set_input(Untraced::step(), index, tensor);
}

opkiln_tensor Session::result(size_t index) {
  const Tensor& output = results_.make(program_->output(index));
  if (output.kind != Tensor::Kind::kTensor) fail("output '%s' is not a tensor", outputs_[index].name);
  const size_t bytes = bytes_at_the_border(output);
  void* const stored = Untraced::open(output.data);
  void* data = stored;
  if (output.type == kString) {
    const std::span<opkiln_string> texts = results_.array<opkiln_string>(output.count());
    for (size_t i = 0; i < texts.size(); ++i) {
      const std::string_view text = results_.copy(static_cast<std::string_view*>(stored)[i]);
      texts[i] = {text.data(), text.size()};
    }
    data = texts.data();
  } else if (stored_as(output.type) != output.type || output.block == nullptr) {
    // Without a block it may be a view of an input, which the next run overwrites while it reads this.
    data = results_.allocate_uninitialized(bytes, 1);
    narrow(output.type, stored, output.count(), data);
  }
  return {outputs_[index].name,
          static_cast<int32_t>(output.type),
          output.rank(),
          output.shape.begin(),
          data,
          bytes};
}

}  // namespace opkiln
