#include "custom/call.h"

#include "api/border.h"
#include "api/cpu.h"
#include "base/privileged.h"
#include "types/raw.h"

using namespace opkiln;

namespace {

bool is_widened(const Tensor& tensor) { return (kNarrow | kBool).contains(tensor.type); }

opkiln_tensor form_of(const Tensor& input) {
  if (input.kind == Tensor::Kind::kTensor)
    return {.type = static_cast<int32_t>(input.type), .rank = input.rank(), .dims = input.shape.begin()};
  return {.type = input.kind == Tensor::Kind::kSequence ? OPKILN_SEQUENCE
                  : input.kind == Tensor::Kind::kMap    ? OPKILN_MAP
                                                        : OPKILN_OPTIONAL};
}

// Converters write an empty shape for an unknown one too.
bool has_declared_shape(const opkiln_tensor& declared, const Shape& shape) {
  bool fits = declared.rank <= 0 || declared.rank == shape.rank();
  for (int axis = 0; fits && axis < declared.rank; ++axis)
    fits = declared.dims[axis] < 0 || declared.dims[axis] == shape[axis];
  return fits;
}

}  // namespace

opkiln_call::opkiln_call(const CustomNode& node, Purpose purpose, std::span<Tensor> outputs, Arena& arena)
    : node_(node),
      purpose_(purpose),
      outputs_(outputs),
      arena_(arena),
      given_(arena.array<void*>(outputs.size())) {}

void opkiln_call::perform(std::span<const Tensor> inputs) {
  const bool has_contents = purpose_ == Purpose::kContents;
  const std::span<opkiln_tensor> shown = arena_.array<opkiln_tensor>(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].kind == Tensor::Kind::kUnset) continue;
    shown[i] = has_contents ? let_out(inputs[i], false, true, arena_) : form_of(inputs[i]);
    shown[i].name = node_.described.inputs[i].name;
  }

  opkiln_error error;
  error.message[0] = '\0';
  opkiln_callback* callback = has_contents ? node_.registered.compute : node_.registered.shape;
  leave_vector_code();
  const bool is_done = callback(node_.state, shown.data(), shown.size(), this, &error) != 0;
  require(failure_.message[0] == '\0', failure_.message);
  if (!is_done) fail_as(error);

  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Tensor& output = outputs_[i];
    if (given_[i] == nullptr && node_.described.outputs[i].name != nullptr)
      fail("its operator did not give output %zu", i);
    if (given_[i] != nullptr && has_contents && is_widened(output))
      widen(output.type, given_[i], output.count(), Privileged::open(output.data));
  }
}

bool opkiln_call::set(size_t index, const opkiln_tensor* value) {
  return succeeds([&] {
    require(value != nullptr, "an output is NULL");
    const Tensor& output = accept(index, *value);
    if (purpose_ == Purpose::kShapes) return void(given_[index] = this);
    const size_t count = output.count();
    const size_t bytes = output.has_strings() ? count * sizeof(opkiln_string) : raw_bytes(output.type, count);
    if (value->bytes != bytes || (value->data == nullptr && bytes != 0))
      fail("output %zu must have %zu bytes of data, not %zu", index, bytes, value->bytes);
    void* to = memory_of(index);
    if (!output.has_strings() && bytes != 0) std::memmove(to, value->data, bytes);
    for (size_t i = 0; output.has_strings() && i < count; ++i) {
      const opkiln_string& text = static_cast<const opkiln_string*>(value->data)[i];
      static_cast<std::string_view*>(to)[i] = arena_.copy({text.data, text.size});
    }
  });
}

void* opkiln_call::make(size_t index, const opkiln_tensor& form) {
  const bool is_made = succeeds([&] {
    require(purpose_ == Purpose::kContents && form.type != OPKILN_STRING,
            "shapes and strings are given with opkiln_set_output");
    accept(index, form);
    memory_of(index);
  });
  return is_made ? given_[index] : nullptr;
}

const Tensor& opkiln_call::accept(size_t index, const opkiln_tensor& form) {
  if (index >= outputs_.size())
    fail("its operator gave output %zu, and it has only %zu", index, outputs_.size());
  if (given_[index] != nullptr) fail("its operator gave output %zu twice", index);
  if (form.rank < 0 || (form.rank > 0 && form.dims == nullptr)) fail("output %zu has no shape", index);
  const Tensor given = {.kind = Tensor::Kind::kTensor,
                        .type = element_type(form.type),
                        .shape = std::span(form.dims, form.rank)};
  if (!kStorable.contains(given.type)) fail("output %zu cannot be of type %d", index, form.type);

  const opkiln_tensor& declared = node_.described.outputs[index];
  if (declared.type != 0 && declared.type != form.type) {
    fail("output %zu is %s; the model declares %s", index, name_of(given.type),
         name_of(element_type(declared.type)));
  }
  if (node_.keeps_declared_shapes && !has_declared_shape(declared, given.shape)) {
    fail("output %zu has shape %s; the model declares %s", index, given.shape.text().chars,
         Shape(std::span(declared.dims, declared.rank)).text().chars);
  }

  Tensor& output = outputs_[index];
  if (output.kind == Tensor::Kind::kUnset) {
    output = given;
    if (purpose_ == Purpose::kContents) output.data = arena_.allocate_uninitialized(output.bytes(), 1);
  } else if (output.type != given.type || output.shape != given.shape) {
    fail("output %zu is %s %s; its `shape` said %s %s", index, name_of(given.type), given.shape.text().chars,
         name_of(output.type), output.shape.text().chars);
  }
  return output;
}

void* opkiln_call::memory_of(size_t index) {
  const Tensor& output = outputs_[index];
  const size_t count = output.count();
  return given_[index] = count == 0           ? this
                         : is_widened(output) ? arena_.allocate(raw_bytes(output.type, count), 1)
                                              : Privileged::open(output.data);
}

// The first failure is the one to report.
bool opkiln_call::succeeds(FunctionRef<void()> work) {
  const bool is_done = failure_.message[0] == '\0' && attempt(failure_, work);
  leave_vector_code();
  return is_done;
}
