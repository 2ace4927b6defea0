// What opkiln.mjs learns of a model before it opens it: which parts of which files to fetch, as the library
// cannot wait for them, and the names of dimensions.
#include <cstring>

#include "base/extras.h"
#include "base/failure.h"
#include "include/opkiln.h"
#include "model/tensor_data.h"
#include "os/javascript.h"
#include "runtime/registry.h"

extern "C" {
OPKILN_FROM_JAVASCRIPT("note_external")
void opkiln_note_external(const char* location, double offset, size_t bytes);
OPKILN_FROM_JAVASCRIPT("note_dimension")
void opkiln_note_dimension(const char* value, size_t axis, const char* name);
}

namespace opkiln {
namespace {

void note_if_external(const model::Tensor* stored) {
  if (stored == nullptr || stored->encoding != model::Tensor::Encoding::kExternal) return;
  opkiln_note_external(stored->external.location.data(), static_cast<double>(stored->external.offset),
                       model::raw_size(*stored));
}

void note_external_attributes(const model::Graph& graph) {
  for (const model::Node& node : graph.nodes) {
    for (const model::Attribute& attribute : node.attributes) {
      note_if_external(attribute.tensor);
      if (attribute.graph != nullptr) note_external_attributes(*attribute.graph);
    }
  }
}

void note_dimensions(const model::Value& value) {
  if (value.type == nullptr || value.type->kind != model::Type::Kind::kTensor || value.name.empty()) return;
  for (size_t axis = 0; axis < value.type->shape.size(); ++axis) {
    const std::string_view name = value.type->shape[axis].name;
    if (!name.empty()) opkiln_note_dimension(value.name.data(), axis, name.data());
  }
}

void survey(const model::Model& model) {
  for (const auto ids : {model.graph.inputs, model.graph.overridable, model.graph.outputs}) {
    for (const model::ValueId id : ids) note_dimensions(model.values[id]);
  }
  if (!built_with(Extra::kExternalWeights)) return;
  for (const model::Value& value : model.values) note_if_external(value.initializer);
  note_external_attributes(model.graph);
}

}  // namespace
}  // namespace opkiln

extern "C" bool opkiln_survey(const uint8_t* file, size_t bytes, opkiln_error* error) {
  opkiln::Arena arena, scratch;
  opkiln::Failure failure;
  const bool done = attempt(failure, [&] { opkiln::survey(read_model({file, bytes}, arena, scratch)); });
  std::memcpy(error->message, failure.message, sizeof failure.message);
  return done;
}
