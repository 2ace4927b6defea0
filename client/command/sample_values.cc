#include "client/command/sample_values.h"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <vector>

#include "base/failure.h"
#include "model/reader.h"
#include "model/tensor_data.h"
#include "model/wire.h"
#include "support/text.h"
#include "types/dispatch.h"
#include "types/raw.h"

namespace opkiln::command {
namespace {

using Kind = model::Type::Kind;

// A tensor, with its elements as the library stores them.
struct Leaf {
  ElementType type;
  std::span<const int64_t> dims;
  size_t count;
  const void* elements;
};

model::Bytes bytes_of(const FileView& file) {
  return {reinterpret_cast<const uint8_t*>(file.bytes().data()), file.bytes().size()};
}

void or_throw(const Path& path, FunctionRef<void()> read) {
  if (Failure failure; !attempt(failure, read))
    throw std::runtime_error(path.string() + ": " + failure.message);
}

Leaf read_leaf(model::Bytes message, Arena& arena) {
  const model::Tensor& tensor = model::read_tensor_proto(message, arena);
  const size_t count = model::element_count(tensor);
  require(kStorable.contains(tensor.type), "it holds no tensor of a known type");
  if (tensor.type == kString) return {kString, tensor.dims, tensor.strings.size(), tensor.strings.data()};
  const model::Bytes raw = model::raw_data(tensor, arena);
  void* elements = arena.allocate(count, stored_size(tensor.type));
  widen(tensor.type, raw.data(), count, elements);
  return {tensor.type, tensor.dims, count, elements};
}

// The tensors in a value, in order. A map gives each key, and then the values.
void flatten(model::Bytes message, const model::Type* type, Arena& arena, List<Leaf>& leaves) {
  enum Field {
    kTensors = 3,
    kSequences = 5,
    kMaps = 6,
    kOptionals = 7,
    kIntegerKeys = 3,
    kStringKeys = 4,
    kValues = 5
  };
  if (type == nullptr || type->kind == Kind::kTensor)
    return void(leaves.push(arena, read_leaf(message, arena)));
  const model::Message holder(message);
  if (type->kind == Kind::kMap) {
    for (const model::Bytes key : holder.all(kStringKeys))
      leaves.push(arena, {kString, {}, 1, &arena.make(model::as_text(key))});
    const auto keys = arena.array<int64_t>(holder.numbers(kIntegerKeys, model::Wire::kVarint));
    holder.numbers(kIntegerKeys, model::Wire::kVarint, keys.data(), sizeof(int64_t));
    for (const int64_t& key : keys) leaves.push(arena, {kInt64, {}, 1, &key});
    for (const model::Bytes value : model::Message(holder.bytes(kValues)).all(kTensors)) {
      Leaf& leaf = leaves.push(arena, read_leaf(value, arena));
      // Python writes a map's floats as doubles.
      if (leaf.type == kDouble && leaf.count == 1)
        leaf = {kFloat, {}, 1, &arena.make(static_cast<float>(*static_cast<const double*>(leaf.elements)))};
    }
    return;
  }
  for (const Field field : {kTensors, kSequences, kMaps, kOptionals}) {
    for (const model::Bytes item : holder.all(field)) flatten(item, type->inner, arena, leaves);
  }
}

template <class T>
bool is_close(T actual, T expected, ElementType type, const Tolerances& given) {
  if (actual == expected) return true;
  if constexpr (std::is_arithmetic_v<T>) {
    const bool is_real = std::is_floating_point_v<T>, is_narrow = kMinifloats.contains(type);
    const auto a = static_cast<long double>(actual), e = static_cast<long double>(expected);
    if (!std::isfinite(a) || !std::isfinite(e)) return std::isnan(a) && std::isnan(e);
    return std::abs(a - e) <= given.absolute.value_or(is_narrow ? 1e-2
                                                      : is_real ? 1e-4
                                                                : 0) +
                                  given.relative.value_or(is_narrow ? 1e-2
                                                          : is_real ? 1e-3
                                                                    : 0) *
                                      std::abs(e);
  }
  return false;
}

std::string compare(const Leaf& actual, const Leaf& expected, const Tolerances& tolerances) {
  if (actual.type != expected.type)
    return fmt::format("is {}, not {}", name_of(actual.type), name_of(expected.type));
  if (!std::ranges::equal(actual.dims, expected.dims) || actual.count != expected.count)
    return fmt::format("has the shape [{}], not [{}]", fmt::join(actual.dims, ", "),
                       fmt::join(expected.dims, ", "));
  return dispatch<kStorable, std::string>(actual.type, [&]<class T>() {
    const T *ours = static_cast<const T*>(actual.elements),
            *theirs = static_cast<const T*>(expected.elements);
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < actual.count; ++i) {
      if (!is_close(ours[i], theirs[i], actual.type, tolerances) && wrong++ == 0) first = i;
    }
    return wrong == 0
               ? ""
               : fmt::format("differs in {} of {}; element {} is {}, not {}",
                             with_commas(static_cast<int64_t>(wrong)),
                             counted(static_cast<int64_t>(actual.count), "element"), first,
                             excerpt(fmt::to_string(ours[first])), excerpt(fmt::to_string(theirs[first])));
  });
}

Path output_file(const Path& folder, size_t index) { return folder / fmt::format("output_{}.pb", index); }

}  // namespace

std::string compare_outputs(const Path& model_path, const Path& expected, const Path& actual,
                            const Tolerances& tolerances) {
  Arena arena, scratch;
  const FileView file(model_path);
  const auto read =
      model::format_of(bytes_of(file)) == model::Format::kOrt ? model::read_ort : model::read_onnx;
  const model::Model* model = nullptr;
  or_throw(model_path, [&] { model = &read(bytes_of(file), arena, scratch); });
  const std::span<const model::ValueId> outputs = model->graph.outputs;
  if (const Path surplus = output_file(expected, outputs.size()); std::filesystem::exists(surplus))
    throw std::runtime_error(
        fmt::format("{}: the model has only {}", surplus.string(), counted(std::ssize(outputs), "output")));

  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!std::filesystem::exists(output_file(expected, i))) continue;
    const model::Value& output = model->values[outputs[i]];
    const FileView our_file(output_file(actual, i)), their_file(output_file(expected, i));
    List<Leaf> ours, theirs;
    or_throw(output_file(actual, i), [&] { flatten(bytes_of(our_file), output.type, arena, ours); });
    or_throw(output_file(expected, i), [&] { flatten(bytes_of(their_file), output.type, arena, theirs); });
    std::string difference =
        ours.size() == theirs.size() ? "" : fmt::format("has {} parts, not {}", ours.size(), theirs.size());
    for (size_t leaf = 0; difference.empty() && leaf < ours.size(); ++leaf)
      difference = compare(ours[leaf], theirs[leaf], tolerances);
    if (!difference.empty()) return fmt::format("output '{}' {}", excerpt(output.name), difference);
  }
  return "";
}

}  // namespace opkiln::command
