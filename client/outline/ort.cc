#include <algorithm>

#include "client/outline/outline.h"
#include "client/outline/rules.h"
#include "ort_generated.h"
#include "support/outline.h"

namespace opkiln::client {
namespace {

namespace fbs = model::fbs;
using flatbuffers::Offset;
using flatbuffers::String;
using flatbuffers::Vector;
using Strings = Vector<uint32_t>;  // As ort.fbs declares them.

constexpr int kMostTablesDeep = 1024;

std::string_view text_of(const String* text) { return text != nullptr ? text->string_view() : ""; }

template <class T>
size_t size_of(const Vector<T>* list) {
  return list != nullptr ? list->size() : 0;
}

class Copier {
 public:
  // Tables may share their parts, so a small file could unfold without end.
  Copier(flatbuffers::Verifier& verifier, size_t file_size)
      : verifier_(verifier), budget_(std::min<size_t>(16 * file_size, FLATBUFFERS_MAX_BUFFER_SIZE / 2)) {}

  std::string finish(const fbs::Session& session) {
    fbs::FinishSessionBuffer(out_,
                             fbs::CreateSession(out_, copy(session.format_version()), copy(session.model())));
    return {reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()};
  }

 private:
  void spend(size_t bytes) {
    if (bytes > budget_) throw std::runtime_error("over the limit: its shared parts unfold too far");
    budget_ -= bytes;
  }

  Offset<String> copy(std::string_view text) {
    spend(text.size() + sizeof(uint32_t));
    return out_.CreateSharedString(text.data(), text.size());
  }

  Offset<String> copy(const String* text) { return text != nullptr ? copy(text_of(text)) : 0; }

  template <class Table, class... Context>
  Offset<Table> copy(const Table* table, Context... context) {
    spend(sizeof(uint32_t));
    return table != nullptr ? write(*table, context...) : 0;
  }

  template <class Table, class... Context>
  Offset<Vector<Offset<Table>>> tables(const Vector<Offset<Table>>* list, Context... context) {
    if (list == nullptr) return 0;
    std::vector<Offset<Table>> items;
    for (const Table* table : *list) items.push_back(copy(table, context...));
    return out_.CreateVector(items);
  }

  template <class Number>
  Offset<Vector<Number>> numbers(const Vector<Number>* list, bool is_kept = true) {
    if (list == nullptr) return 0;
    spend(list->size() * sizeof(Number));
    std::vector<Number> items(list->size());
    if (is_kept && !items.empty()) std::memcpy(items.data(), list->Data(), items.size() * sizeof(Number));
    return out_.CreateVector(items);
  }

  template <class Keep>
  Offset<Strings> strings(const Strings* list, Keep keep) {
    if (list == nullptr) return 0;
    std::vector<Offset<String>> items;
    for (uint32_t i = 0; i < list->size(); ++i) {
      const auto* slot = reinterpret_cast<const uint8_t*>(list->data() + i);
      if (!verifier_.VerifyFromPointer(slot, list->Get(i))) throw NoModel();
      const auto* text = reinterpret_cast<const String*>(slot + list->Get(i));
      if (!verifier_.VerifyString(text)) throw NoModel();
      items.push_back(copy(keep(text_of(text))));
    }
    return out_.CreateVector(items).o;
  }

  Offset<Strings> names(const Strings* list) { return strings(list, std::identity()); }

  Offset<fbs::Tensor> write(const fbs::Tensor& it, Place place = {}) {
    const auto dims = numbers(it.dims());
    uint64_t count = 1;
    for (uint32_t i = 0; i < size_of(it.dims()); ++i) {
      uint64_t size = 0;  // The verifier does not see to a list's alignment.
      std::memcpy(&size, it.dims()->Data() + i * sizeof size, sizeof size);
      count = times(count, size);
    }
    const bool is_external = it.raw_data() == nullptr && it.external_offset() >= 0;
    const bool is_kept = is_external || place.keeps_tensor(static_cast<ElementType>(it.element()), count,
                                                           size_of(it.raw_data()));
    return fbs::CreateTensor(out_, copy(it.name()), dims, it.element(), is_kept ? numbers(it.raw_data()) : 0,
                             0, is_kept ? it.external_offset() : static_cast<int64_t>(kWithheldOffset));
  }

  Offset<fbs::SparseTensor> write(const fbs::SparseTensor& it) {
    return fbs::CreateSparseTensor(out_, copy(it.values()), copy(it.indices()), numbers(it.dims()));
  }

  Offset<fbs::Attribute> write(const fbs::Attribute& it, std::string_view domain) {
    const Place place{domain, text_of(it.name())};
    const bool keeps_strings = place.keeps_strings(size_of(it.strings()));
    return fbs::CreateAttribute(
        out_, copy(it.name()), it.kind(), it.single_float(), it.single_int(),
        it.single_string() != nullptr ? copy(Place::kept_of(text_of(it.single_string()))) : 0,
        copy(it.tensor(), place), copy(it.graph()),
        numbers(it.floats(), place.keeps_floats(size_of(it.floats()))),
        numbers(it.ints(), place.keeps_ints(size_of(it.ints()))),
        strings(it.strings(),
                [&](std::string_view text) { return keeps_strings ? Place::kept_of(text) : ""; }),
        tables(it.graphs()));
  }

  Offset<fbs::Node> write(const fbs::Node& it) {
    return fbs::CreateNode(out_, copy(it.name()), copy(it.domain()), it.since_version(), copy(it.op()),
                           names(it.inputs()), names(it.outputs()),
                           tables(it.attributes(), text_of(it.domain())));
  }

  Offset<fbs::DimensionValue> write(const fbs::DimensionValue& it) {
    return fbs::CreateDimensionValue(out_, it.kind(), it.value(), copy(it.name()));
  }
  Offset<fbs::Dimension> write(const fbs::Dimension& it) {
    return fbs::CreateDimension(out_, copy(it.value()));
  }
  Offset<fbs::Shape> write(const fbs::Shape& it) { return fbs::CreateShape(out_, tables(it.dimensions())); }

  Offset<fbs::TypeInfo> write(const fbs::TypeInfo& it) {
    Offset<void> choice;
    if (const auto* tensor = it.choice_as_TensorType()) {
      choice = fbs::CreateTensorType(out_, tensor->element(), copy(tensor->shape())).Union();
    } else if (const auto* sequence = it.choice_as_SequenceType()) {
      choice = fbs::CreateSequenceType(out_, copy(sequence->item())).Union();
    } else if (const auto* map = it.choice_as_MapType()) {
      choice = fbs::CreateMapType(out_, map->key(), copy(map->value())).Union();
    }
    return fbs::CreateTypeInfo(out_, choice.IsNull() ? fbs::TypeChoice::NONE : it.choice_type(), choice);
  }

  Offset<fbs::ValueInfo> write(const fbs::ValueInfo& it) {
    return fbs::CreateValueInfo(out_, copy(it.name()), copy(it.type()));
  }

  Offset<fbs::OptimizationRecord> write(const fbs::OptimizationRecord& it) {
    return fbs::CreateOptimizationRecord(out_, names(it.produced_op_ids()));
  }
  Offset<fbs::Optimizer> write(const fbs::Optimizer& it) {
    return fbs::CreateOptimizer(out_, tables(it.records()));
  }
  Offset<fbs::RuntimeOptimizations> write(const fbs::RuntimeOptimizations& it) {
    return fbs::CreateRuntimeOptimizations(out_, tables(it.optimizers()));
  }

  Offset<fbs::Graph> write(const fbs::Graph& it) {
    return fbs::CreateGraph(out_, tables(it.initializers()), tables(it.values()), tables(it.nodes()),
                            names(it.inputs()), names(it.outputs()), tables(it.sparse_initializers()),
                            copy(it.runtime_optimizations()));
  }

  Offset<fbs::Opset> write(const fbs::Opset& it) {
    return fbs::CreateOpset(out_, copy(it.domain()), it.version());
  }
  Offset<fbs::Model> write(const fbs::Model& it) {
    return fbs::CreateModel(out_, tables(it.opsets()), copy(it.graph()));
  }

  flatbuffers::Verifier& verifier_;
  size_t budget_;
  flatbuffers::FlatBufferBuilder out_;
};

}  // namespace

std::string ort_without_weights(std::string_view file) {
  if (file.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) throw NoModel();
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(file.data()), file.size(), kMostTablesDeep,
                                 file.size() / 4);
  if (!fbs::VerifySessionBuffer(verifier)) throw NoModel();
  return Copier(verifier, file.size()).finish(*fbs::GetSession(file.data()));
}

}  // namespace opkiln::client
