#include "tools/trial.h"

#include <cstdio>

#include "base/failure.h"
#include "runtime/shape.h"
#include "types/raw.h"
#include "types/stored.h"

namespace opkiln {
namespace {

bool has_known_shape(const opkiln_tensor& input) {
  bool is_known = kStorable.contains(element_type(input.type)) && input.rank >= 0;
  for (int axis = 0; is_known && axis < input.rank; ++axis) is_known = input.dims[axis] >= 0;
  return is_known;
}

// Its elements are zeros or empty strings, or else ones where the type is a common one.
opkiln_tensor made_up(opkiln_tensor input, bool has_ones, Arena& arena) {
  const ElementType type = element_type(input.type);
  const int64_t count = Shape(std::span(input.dims, input.rank)).count();
  input.bytes = type == kString ? count * sizeof(opkiln_string) : raw_bytes(type, count);
  auto* bytes = static_cast<char*>(arena.allocate(input.bytes, 1));
  for (int64_t i = 0; has_ones && i < count; ++i) {
    if (type == kFloat) reinterpret_cast<float*>(bytes)[i] = 1;
    if ((kIntegers | kBool).contains(type)) bytes[raw_bytes(type, i)] = 1;
  }
  input.data = bytes;
  return input;
}

}  // namespace

void try_model(opkiln_session* session, Arena& arena) {
  size_t count = 0;
  const opkiln_tensor* declared = opkiln_inputs(session, &count);
  bool has_only_reals = true;
  for (const opkiln_tensor& input : std::span(declared, count)) {
    if (!has_known_shape(input)) return void(std::printf("not run: the shape of '%s' is open\n", input.name));
    has_only_reals &= kFloats.contains(element_type(input.type));
  }

  opkiln_error errors[2];
  for (const bool has_ones : {true, false}) {
    const std::span<opkiln_tensor> inputs = arena.array<opkiln_tensor>(count);
    for (size_t i = 0; i < count; ++i) inputs[i] = made_up(declared[i], has_ones, arena);
    if (opkiln_run(session, inputs.data(), count, &errors[has_ones ? 0 : 1]) != nullptr)
      return void(std::puts("ran"));
  }
  // Integers may have to be lengths or rates, which nothing here can guess.
  const char* cause = errors[0].message;
  const auto says = [&](const char* words) { return std::strstr(cause, words) != nullptr; };
  if (says("the app has registered none")) return void(std::printf("not run: %s\n", cause));
  const bool is_the_models =
      has_only_reals && std::strcmp(cause, errors[1].message) == 0 && !says("out of memory");
  require(!is_the_models && !says("this library") && !says("tensors have at most"), cause);
  std::printf("not run: made-up inputs do not suit it: %s\n", cause);
}

}  // namespace opkiln
