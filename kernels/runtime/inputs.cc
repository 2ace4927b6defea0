#include "runtime/inputs.h"

#include "base/failure.h"
#include "base/privileged.h"
#include "model/attributes.h"
#include "runtime/recorder.h"

namespace opkiln {
namespace {

[[noreturn]] void fail_with_kind(int index) { fail("input %d is not a tensor", index); }

Contents read_single(Recorder& recorder, int index) {
  if (Inputs(recorder).info(index).count() != 1) fail("input %d must have one element", index);
  return Parameters(recorder).read(index);
}

void require_type(const Tensor& tensor, int index, ElementType type) {
  if (stored_as(tensor.type) != stored_as(type)) {
    fail("input %d is %s, not %s", index, name_of(tensor.type), name_of(type));
  }
}

}  // namespace

int Inputs::count() const { return static_cast<int>(recorder_.operation.node->inputs.size()); }

bool Inputs::has(int index) const {
  return index >= 0 && index < count() && recorder_.operation.inputs[index] != model::kAbsent;
}

bool Inputs::are_constant(int first) const {
  for (int index = first; index < count(); ++index) {
    if (has(index) && info(index).constancy == Constancy::kVariable) return false;
  }
  return true;
}

const Tensor& Inputs::info(int index) const { return recorder_.info(index).tensor; }

const Tensor& Inputs::value(int index) const {
  return recorder_.access(recorder_.input(index).tensor, Access::kRead, index);
}

const Tensor& Inputs::tensor(int index) const {
  const Tensor& tensor = value(index);
  if (tensor.kind != Tensor::Kind::kTensor) fail_with_kind(index);
  return tensor;
}

const Tensor& Inputs::unread(int index, Layout layout) {
  const Tensor& source = recorder_.input(index).tensor;
  if (source.kind != Tensor::Kind::kTensor) fail_with_kind(index);
  return source.layout == layout ? source : recorder_.convert(index, layout);
}

const Tensor& Inputs::laid_out(int index, Layout layout) {
  return recorder_.access(unread(index, layout), Access::kRead, index);
}

const Tensor& Inputs::to_copy(int index) { return unread(index, Layout::kPlain); }

const Tensor& Inputs::plain(int index, ElementType type) {
  const Tensor& found = plain(index);
  require_type(found, index, type);
  return found;
}

bool Inputs::has_halves(int index) const { return recorder_.info(index).has_halves(); }

const Tensor& Inputs::to_pack(int index, Form form) {
  const bool is_large = recorder_.info(index).weight != nullptr && index < Recorder::kMostBorrowed;
  return is_large ? recorder_.raw_input(index, form == kHalves, /*lasts=*/false) : tensor(index);
}

const Tensor& Inputs::to_pack(int index, ElementType type) {
  const bool is_raw = recorder_.info(index).weight != nullptr && info(index).layout == Layout::kPlain;
  const Tensor& found = is_raw ? to_pack(index) : plain(index);
  require_type(found, index, type);
  return found;
}

const Tensor& Inputs::table(int index, Form form) {
  const bool is_raw = recorder_.info(index).weight != nullptr && info(index).layout == Layout::kPlain;
  return is_raw ? recorder_.raw_input(index, form == kHalves, /*lasts=*/true) : plain(index);
}

Contents Parameters::read(int index) {
  Tensor tensor = Inputs(recorder_).to_copy(index);
  if constexpr (kChecked) Audit::check_parameter(recorder_, tensor);
  if (tensor.constancy == Constancy::kVariable && !recorder_.is_eager)
    tensor.data = const_cast<void*>(recorder_.guard(&tensor));
  return {Privileged::step(), tensor};
}

std::span<const int64_t> Parameters::integers(int index) {
  const Contents contents = read(index);
  const std::span<int64_t> values = recorder_.arena().array<int64_t>(recorder_.info(index).tensor.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = contents.integer(static_cast<int64_t>(i));
  return values;
}

int64_t Parameters::integer(int index) { return read_single(recorder_, index).integer(0); }

double Parameters::number(int index) { return read_single(recorder_, index).number(0); }

std::span<const int64_t> Parameters::integers(const char* attribute, int index) {
  if (Inputs(recorder_).has(index)) return integers(index);
  return model::Attributes(*recorder_.operation.node).list<int64_t>(attribute);
}

const Tensor* Parameters::tensor_attribute(const char* name) const {
  const model::Attribute* attribute = model::Attributes(*recorder_.operation.node).find(name);
  if (attribute == nullptr) return nullptr;
  if (attribute->tensor == nullptr) fail("attribute %s is not a tensor", name);
  return &recorder_.environment().lock_weights().attribute(*attribute);
}

Step Parameters::read_all() {
  if constexpr (kChecked) Audit::check_parameter(recorder_, {});
  if (recorder_.constancy == Constancy::kVariable && !recorder_.is_eager) recorder_.guard(nullptr);
  recorder_.is_eager = true;
  return Privileged::step(&recorder_.environment().crew);
}

}  // namespace opkiln
