#include "server/usage/interface.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/failure.h"
#include "model/reader.h"
#include "model/tensor_data.h"
#include "server/base/error.h"
#include "server/usage/text.h"

namespace opkiln {
namespace {

using model::Tensor;

void require_within(size_t count, size_t bytes, const char* what) {
  if (count > kMostRows || bytes > kMostUsageBytes) {
    throw Error(Error::Kind::kOverLimit,
                concat(model::kOverLimit, " of 20,000 ", what, ", with 4 MiB to describe them"));
  }
}

std::optional<std::vector<int64_t>> shape_of(const model::Type* type) {
  if (type == nullptr || !type->has_shape) return std::nullopt;
  std::vector<int64_t> shape;
  for (const model::Dimension& dimension : type->shape)
    shape.push_back(std::max<int64_t>(dimension.size, -1));
  return shape;
}

// An open size counts as 1.
int64_t least_count(std::span<const int64_t> sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) {
    if (size >= 0 && __builtin_mul_overflow(count, size, &count)) count = INT64_MAX;
  }
  return count;
}

class FileList {
 public:
  void add(const Tensor* tensor) {
    if (tensor == nullptr) return;
    add(tensor->values);
    add(tensor->indices);
    if (tensor->encoding != Tensor::Encoding::kExternal || tensor->external.location.empty()) return;
    const auto [entry, is_new] = ends_.try_emplace(tensor->external.location);
    if (is_new) require_within(ends_.size(), bytes_ += entry->first.size(), "external files");
    // A size that cannot be told is the kernels' to refuse.
    uint64_t size = 0, end = 0;
    if (!attempt(failure_, [&] { size = model::raw_size(*tensor); })) return;
    if (__builtin_add_overflow(tensor->external.offset, size, &end)) end = UINT64_MAX;
    entry->second = std::max(entry->second, end);
  }

  void add_attributes(const model::Graph& graph) {
    if (!seen_.insert(&graph).second) return;
    for (const model::Node& node : graph.nodes) {
      for (const model::Attribute& attribute : node.attributes) {
        add(attribute.tensor);
        for (const model::Graph& inner : std::span(attribute.graph, attribute.graph_count))
          add_attributes(inner);
      }
    }
  }

  std::vector<ExternalFile> files() const {
    std::vector<ExternalFile> files;
    files.reserve(ends_.size());
    for (const auto& [location, end] : ends_) files.push_back({std::string(location), end});
    return files;
  }

 private:
  std::map<std::string_view, uint64_t> ends_;
  std::set<const model::Graph*> seen_;  // Calls may share a body.
  size_t bytes_ = 0;
  Failure failure_;
};

}  // namespace

std::vector<Port> interface_of(const model::Model& model, std::span<const ValueType> types,
                               Allowance& allowance) {
  // Up to IR version 3 every weight had to be listed as an input, and none could be fed.
  constexpr int kFirstWithOptionalInputs = 4;
  const bool lists_weights = model.ir_version > 0 && model.ir_version < kFirstWithOptionalInputs;
  const auto optional = lists_weights ? std::span<const model::ValueId>() : model.graph.overridable;
  std::vector<Port> ports;
  size_t bytes = 0;
  for (const auto& [role, ids] : {std::pair(Port::Role::kInput, model.graph.inputs),
                                  {Port::Role::kOptionalInput, optional},
                                  {Port::Role::kOutput, model.graph.outputs}}) {
    for (const model::ValueId id : ids) {
      const model::Value& value = model.values[id];
      const Port& port =
          ports.emplace_back(Port{role, std::string(value.name), types[id], shape_of(value.type)});
      const size_t own = port.name.size() + (port.shape ? port.shape->size() * sizeof(int64_t) : 0);
      require_within(ports.size(), bytes += own, "inputs and outputs of a model");
      allowance.take(2 * sizeof(Port) + own);
    }
  }
  return ports;
}

std::vector<ExternalFile> external_files_of(const model::Model& model) {
  FileList list;
  for (const model::Value& value : model.values) list.add(value.initializer);
  list.add_attributes(model.graph);
  return list.files();
}

int64_t largest_tensor_of(const model::Model& model) {
  int64_t largest = 0;
  for (const model::Value& value : model.values) {
    if (value.initializer != nullptr) largest = std::max(largest, least_count(value.initializer->dims));
  }
  for (const model::ValueId id : model.graph.inputs) {
    if (const auto shape = shape_of(model.values[id].type)) largest = std::max(largest, least_count(*shape));
  }
  return largest;
}

}  // namespace opkiln
