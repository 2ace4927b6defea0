#include "onnxruntime_api/metadata.h"

#include <cstdlib>

#include "base/failure.h"
#include "model/ort_table.h"
#include "model/reader.h"
#include "model/wire.h"
#include "onnxruntime_api/memory.h"

namespace opkiln::onnxruntime {
namespace {

Metadata read_onnx_metadata(model::Bytes file, Arena& arena) {
  enum { kProducer = 2, kDomain = 4, kVersion = 5, kDescription = 6, kGraph = 7, kEntries = 14 };
  enum { kGraphName = 2, kGraphDescription = 10 };
  const model::Message model(file), graph(model.bytes(kGraph));
  Metadata metadata = {model.text(kProducer), graph.text(kGraphName), model.text(kDomain),
                       model.text(kDescription), graph.text(kGraphDescription)};
  if (model.has(kVersion)) metadata.version = model.number(kVersion);
  metadata.entries = arena.array<Metadata::Entry>(model.count(kEntries));
  for (Metadata::Entry* next = metadata.entries.data(); const model::Bytes bytes : model.all(kEntries)) {
    const model::Message entry(bytes);
    *next++ = {entry.text(1), entry.text(2)};
  }
  return metadata;
}

// The schema leaves these fields out, so they go by their positions.
Metadata read_ort_metadata(model::Bytes bytes, Arena& arena) {
  constexpr auto kField = [](int position) -> model::OrtTable::Field { return 4 + 2 * position; };
  constexpr auto kModel = kField(1), kProducer = kField(2), kDomain = kField(4), kVersion = kField(5),
                 kDescription = kField(6), kGraphDescription = kField(8), kEntries = kField(9);
  model::Store store(arena, bytes.size());
  model::OrtFile file = {flatbuffers::Verifier(bytes.data(), bytes.size()), store};
  const model::OrtTable model = model::OrtTable::root(file, bytes).required(kModel);
  Metadata metadata = {model.text(kProducer),         "",
                       model.text(kDomain),           model.text(kDescription),
                       model.text(kGraphDescription), model.number<int64_t>(kVersion)};
  const model::OrtTable::List entries = model.list(kEntries);
  metadata.entries = store.array<Metadata::Entry>(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    const Metadata::Entry entry =
        metadata.entries[i] = {entries[i].text(kField(0)), entries[i].text(kField(1))};
    store.spend(entry.key.size() + entry.value.size());  // Entries could all share one long string.
  }
  return metadata;
}

void each_text(Metadata& metadata, FunctionRef<void(std::string_view&)> visit) {
  for (std::string_view* text : {&metadata.producer, &metadata.graph_name, &metadata.domain,
                                 &metadata.description, &metadata.graph_description}) {
    visit(*text);
  }
  for (Metadata::Entry& entry : metadata.entries) {
    visit(entry.key);
    visit(entry.value);
  }
}

template <std::string_view Metadata::*kField>
Status* GetText(const Metadata* metadata, Allocator* allocator, char** out) {
  return hand_out_text(metadata->*kField, allocator, out);
}

Status* ModelMetadataGetVersion(const Metadata* metadata, int64_t* out) {
  return answer(out, metadata->version);
}

Status* ModelMetadataLookupCustomMetadataMap(const Metadata* metadata, Allocator* allocator, const char* key,
                                             char** out) {
  for (size_t i = metadata->entries.size(); i-- > 0;) {
    if (metadata->entries[i].key == key) return hand_out_text(metadata->entries[i].value, allocator, out);
  }
  return answer(out, nullptr);
}

Status* ModelMetadataGetCustomMetadataMapKeys(const Metadata* metadata, Allocator* allocator, char*** out,
                                              int64_t* count) {
  *out = nullptr;
  *count = 0;
  if (metadata->entries.empty()) return nullptr;
  auto* keys = static_cast<char**>(allocator->allocate(allocator, metadata->entries.size() * sizeof(char*)));
  if (keys == nullptr) return out_of_memory();
  for (size_t i = 0; i < metadata->entries.size(); ++i) {
    if (Status* status = hand_out_text(metadata->entries[i].key, allocator, &keys[i])) {
      while (i-- > 0) allocator->free(allocator, keys[i]);
      allocator->free(allocator, keys);
      return status;
    }
  }
  *out = keys;
  return answer(count, std::ssize(metadata->entries));
}

}  // namespace

Metadata read_metadata(model::Bytes file, Arena& arena) {
  return (model::format_of(file) == model::Format::kOrt ? read_ort_metadata : read_onnx_metadata)(file,
                                                                                                  arena);
}

Status* hand_out_metadata(const Metadata& metadata, Metadata** out) {
  Metadata measured = metadata;
  size_t bytes = sizeof metadata + metadata.entries.size_bytes();
  each_text(measured, [&](std::string_view& text) { bytes += text.size(); });
  auto* copy = static_cast<Metadata*>(std::malloc(bytes));
  if (copy == nullptr) return out_of_memory();

  *copy = metadata;
  copy->entries = {reinterpret_cast<Metadata::Entry*>(copy + 1), metadata.entries.size()};
  for (size_t i = 0; i < copy->entries.size(); ++i) copy->entries[i] = metadata.entries[i];
  char* next = reinterpret_cast<char*>(copy->entries.data() + copy->entries.size());
  each_text(*copy, [&](std::string_view& text) {
    if (!text.empty()) std::memcpy(next, text.data(), text.size());
    text = {next, text.size()};
    next += text.size();
  });
  return answer(out, copy);
}

void add_metadata(Table& table) {
  table.set(112, GetText<&Metadata::producer>);
  table.set(113, GetText<&Metadata::graph_name>);
  table.set(114, GetText<&Metadata::domain>);
  table.set(115, GetText<&Metadata::description>);
  table.set(116, ModelMetadataLookupCustomMetadataMap);
  table.set(117, ModelMetadataGetVersion);
  table.set(118, std::free);  // ReleaseModelMetadata
  table.set(123, ModelMetadataGetCustomMetadataMapKeys);
  table.set(158, GetText<&Metadata::graph_description>);
}

}  // namespace opkiln::onnxruntime
