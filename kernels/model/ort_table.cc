#include "model/ort_table.h"

#include "base/failure.h"

namespace opkiln::model {
namespace {

constexpr int kVisitCost = 32;

void require_whole(bool is_whole) { require(is_whole, "the .ort file is truncated or damaged"); }

// Where an offset leads, or null for none.
const uint8_t* follow(OrtFile& file, const void* offset) {
  if (offset == nullptr) return nullptr;
  uint32_t distance = 0;
  std::memcpy(&distance, offset, sizeof distance);
  const auto* from = static_cast<const uint8_t*>(offset);
  require_whole(distance != 0 && file.verifier.VerifyFromPointer(from, distance));
  file.store.spend(kVisitCost);
  return from + distance;
}

std::string_view text_at(OrtFile& file, const void* offset) {
  const auto* text = reinterpret_cast<const flatbuffers::String*>(follow(file, offset));
  require_whole(file.verifier.VerifyString(text));
  return text != nullptr ? std::string_view(text->c_str(), text->size()) : "";
}

}  // namespace

OrtTable::OrtTable(OrtFile& file, const uint8_t* start)
    : file_(&file), table_(reinterpret_cast<const flatbuffers::Table*>(start)) {
  require_whole(start == nullptr || (table_->VerifyTableStart(file.verifier) && file.verifier.EndTable()));
}

OrtTable OrtTable::root(OrtFile& file, Bytes bytes) {
  require_whole(bytes.size() >= sizeof(uint32_t));
  return {file, follow(file, bytes.data())};
}

const uint8_t* OrtTable::find(Field field, size_t size) const {
  const Field offset = table_ != nullptr ? table_->GetOptionalFieldOffset(field) : 0;
  if (offset == 0) return nullptr;
  const auto* start = reinterpret_cast<const uint8_t*>(table_);
  require_whole(file_->verifier.VerifyFieldStruct(start, offset, size, size));
  return start + offset;
}

std::string_view OrtTable::text(Field field) const { return text_at(*file_, find(field, sizeof(uint32_t))); }

Bytes OrtTable::numbers(Field field, size_t element_size) const {
  const uint8_t* start = follow(*file_, find(field, sizeof(uint32_t)));
  if (start == nullptr) return {};
  require_whole(file_->verifier.VerifyVectorOrString(start, element_size));
  return {start + sizeof(uint32_t), flatbuffers::ReadScalar<uint32_t>(start) * element_size};
}

OrtTable OrtTable::table(Field field) const {
  return {*file_, follow(*file_, find(field, sizeof(uint32_t)))};
}

OrtTable OrtTable::required(Field field) const {
  const OrtTable found = table(field);
  require_whole(static_cast<bool>(found));
  return found;
}

OrtTable::List OrtTable::list(Field field) const {
  const Bytes offsets = numbers(field, sizeof(uint32_t));
  List list;
  list.file_ = file_;
  list.offsets_ = {reinterpret_cast<const uint32_t*>(offsets.data()), offsets.size() / sizeof(uint32_t)};
  return list;
}

OrtTable OrtTable::List::operator[](size_t index) const { return {*file_, follow(*file_, &offsets_[index])}; }

std::string_view OrtTable::List::text(size_t index) const { return text_at(*file_, &offsets_[index]); }

}  // namespace opkiln::model
