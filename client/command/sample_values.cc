#include "client/command/sample_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/failure.h"
#include "model/onnx_fields.h"
#include "model/reader.h"
#include "model/tensor_data.h"
#include "model/wire.h"
#include "support/text.h"
#include "types/raw.h"
#include "types/stored.h"

namespace opkiln::command {
namespace {

using Kind = model::Type::Kind;
using Ids = std::span<const model::ValueId>;

model::Bytes bytes_of(const FileView& file) {
  return {reinterpret_cast<const uint8_t*>(file.bytes().data()), file.bytes().size()};
}

void or_throw(const Path& path, FunctionRef<void()> read) {
  if (Failure failure; !attempt(failure, read))
    throw std::runtime_error(path.string() + ": " + failure.message);
}

TensorView read_leaf(model::Bytes message, Arena& arena) {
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
void flatten(model::Bytes message, const model::Type* type, Arena& arena, List<TensorView>& leaves) {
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
      TensorView& leaf = leaves.push(arena, read_leaf(value, arena));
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

// The files STEM_N.pb of a folder, by N.
std::map<size_t, Path> numbered_files(const Path& folder, const std::string& stem) {
  std::map<size_t, Path> files;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const size_t number =
        name.starts_with(stem + '_') ? std::strtoul(&name[stem.size() + 1], nullptr, 10) : 0;
    if (name == fmt::format("{}_{}.pb", stem, number)) files[number] = entry.path();
  }
  return files;
}

struct Binding {
  std::string name;
  size_t position;  // Among the inputs or the outputs; past them if there is no such one.
};

// A file does not say whether it is a tensor. Others have their name where a tensor has its sizes.
Binding binding_of(const Path& path, size_t number, const model::Model& model, Ids ids) {
  const FileView file(path);
  std::string_view of_tensor, of_holder;
  or_throw(path, [&] {
    const model::Message message(bytes_of(file));
    of_tensor = message.text(model::onnx::tensor::kName);
    of_holder = message.text(model::onnx::tensor::kDims);
  });
  const auto name_as = [&](model::ValueId id) {
    const model::Type* type = model.values[id].type;
    return type == nullptr || type->kind == Kind::kTensor || !of_tensor.empty() ? of_tensor : of_holder;
  };
  for (size_t i = 0; i < ids.size(); ++i) {
    if (name_as(ids[i]) == model.values[ids[i]].name) return {std::string(name_as(ids[i])), i};
  }
  const std::string_view name = number < ids.size() ? name_as(ids[number]) : of_tensor;
  return {std::string(name), name.empty() ? number : ids.size()};
}

}  // namespace

SampleValues::SampleValues(const Path& model) : file_(model) {
  Arena scratch;
  const bool is_ort = model::format_of(bytes_of(file_)) == model::Format::kOrt;
  or_throw(model, [&] {
    model_ = &(is_ort ? model::read_ort : model::read_onnx)(bytes_of(file_), arena_, scratch);
  });
}

std::string SampleValues::unknown_name(const Path& sample) const {
  const model::Graph& graph = model_->graph;
  std::vector<model::ValueId> inputs(graph.inputs.begin(), graph.inputs.end());
  inputs.insert(inputs.end(), graph.overridable.begin(), graph.overridable.end());
  for (const auto& [role, ids] : {std::pair{"input", Ids(inputs)}, std::pair{"output", graph.outputs}}) {
    for (const auto& [number, path] : numbered_files(sample, role)) {
      const Binding binding = binding_of(path, number, *model_, ids);
      if (binding.position < ids.size() || binding.name.empty()) continue;
      std::vector<std::string_view> names;
      for (const model::ValueId id : ids) names.push_back(model_->values[id].name);
      return fmt::format("{} is for the {} '{}', and the model has {}", path.filename().string(), role,
                         excerpt(binding.name),
                         names.empty() ? "none" : "only " + excerpt(join(names, ", ")));
    }
  }
  return "";
}

void SampleValues::compare_outputs(const Path& sample, const Path& actual, Comparison& comparison) const {
  const Ids outputs = model_->graph.outputs;
  for (const auto& [number, their_path] : numbered_files(sample, "output")) {
    const size_t position = binding_of(their_path, number, *model_, outputs).position;
    if (position >= outputs.size()) {
      throw std::runtime_error(fmt::format("{}: the model has only {}", their_path.string(),
                                           counted(std::ssize(outputs), "output")));
    }
    const model::Value& output = model_->values[outputs[position]];
    const Path our_path = actual / fmt::format("output_{}.pb", position);
    const FileView our_file(our_path), their_file(their_path);
    Arena arena;
    List<TensorView> ours, theirs;
    or_throw(our_path, [&] { flatten(bytes_of(our_file), output.type, arena, ours); });
    or_throw(their_path, [&] { flatten(bytes_of(their_file), output.type, arena, theirs); });
    const std::string subject = fmt::format("output '{}'", excerpt(output.name));
    if (ours.size() != theirs.size())
      return comparison.refuse(fmt::format("{} has {} parts, not {}", subject, ours.size(), theirs.size()));
    for (size_t i = 0; i < ours.size(); ++i) comparison.add(subject, ours[i], theirs[i]);
  }
}

}  // namespace opkiln::command
