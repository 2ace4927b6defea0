#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "client/outline/outline.h"
#include "client/outline/rules.h"
#include "support/outline.h"

namespace opkiln::client {
namespace {

using Role = Layout::Role;
using flatbuffers::Offset;
using flatbuffers::Table;
using flatbuffers::uoffset_t;

constexpr int kMostTablesDeep = 1024;

void require(bool is_whole) {
  if (!is_whole) throw NoModel();
}

flatbuffers::voffset_t slot_of(const Field& field) { return flatbuffers::FieldIndexToOffset(field.number); }

// At any alignment.
uint64_t number_in(std::string_view bytes) {
  uint64_t number = 0;
  if (!bytes.empty()) std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

// Verifies each part of the file as it reads it.
class Reader {
 public:
  explicit Reader(std::string_view file)
      : start_(reinterpret_cast<const uint8_t*>(file.data())),
        verifier_(start_, file.size(), kMostTablesDeep, file.size() / sizeof(uoffset_t)) {}

  const uint8_t* root() { return follow(start_); }

  // Each is followed by `leave`.
  const Table& enter(const uint8_t* table) {
    require(verifier_.VerifyTableStart(table));
    return *reinterpret_cast<const Table*>(table);
  }
  void leave() { verifier_.EndTable(); }

  // Empty if the table has none.
  std::string_view number(const Table& table, const Field& field) {
    const uint8_t* at = table.GetAddressOf(slot_of(field));
    if (at == nullptr) return {};
    require(verifier_.VerifyFromPointer(at, field.width()));
    return {reinterpret_cast<const char*>(at), field.width()};
  }

  // Where a string, a list or a table starts; null if the table has none.
  const uint8_t* target(const Table& table, const Field& field) {
    const uint8_t* at = table.GetAddressOf(slot_of(field));
    return at != nullptr ? follow(at) : nullptr;
  }

  // The bytes of a string or a list.
  std::string_view items(const uint8_t* list, size_t width = 1) {
    if (list == nullptr) return {};
    require(verifier_.VerifyVectorOrString(list, width));
    return {reinterpret_cast<const char*>(list + sizeof(uoffset_t)),
            flatbuffers::ReadScalar<uoffset_t>(list) * width};
  }

  std::string_view text(const Table& table, const Field& field) { return items(target(table, field)); }

  const uint8_t* follow(const void* offset) {
    const auto* at = static_cast<const uint8_t*>(offset);
    const uoffset_t distance = verifier_.VerifyOffset(at - start_);
    require(distance != 0);
    return at + distance;
  }

 private:
  const uint8_t* start_;
  flatbuffers::Verifier verifier_;
};

class Copier {
 public:
  // Tables may share their parts, so a small file could unfold without end.
  explicit Copier(const FileView& file)
      : file_(file),
        in_(file.bytes()),
        budget_(std::min<size_t>(16 * file.bytes().size(), FLATBUFFERS_MAX_BUFFER_SIZE / 2)) {}

  void append_to(std::string& out) {
    out_.Finish(Offset<Table>(copy_table(ort_root(), in_.root(), {})), "ORTM");
    file_.evict();
    out.append(reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize());
  }

 private:
  // A number, or the offset of what has been written.
  struct Slot {
    const Field* field;
    uint64_t value;
  };

  void spend(size_t bytes) {
    if (bytes > budget_) throw std::runtime_error("over the limit: its shared parts unfold too far");
    budget_ -= bytes;
  }

  uoffset_t copy_text(std::string_view text, bool is_in_attribute) {
    if (is_in_attribute) text = kept_of(text);
    spend(text.size() + sizeof(uoffset_t));
    return out_.CreateSharedString(text.data(), text.size()).o;
  }

  uoffset_t copy_numbers(std::string_view numbers, size_t width, bool is_kept) {
    spend(numbers.size());
    if (numbers.size() >= FileView::kEvictionBytes) file_.evict();
    uint8_t* copy = nullptr;
    const uoffset_t list = out_.CreateUninitializedVector(numbers.size() / width, width, &copy);
    is_kept ? std::memcpy(copy, numbers.data(), numbers.size()) : std::memset(copy, 0, numbers.size());
    return list;
  }

  uoffset_t copy_list(const Field& field, const uint8_t* list, Place place, bool is_in_attribute) {
    const size_t width = field.width() != 0 ? field.width() : sizeof(uoffset_t);
    const std::string_view items = in_.items(list, width);
    const bool is_kept =
        !is_in_attribute || !field.layouts.empty() || keeps_list(place, field.name, items.size() / width);
    if (field.width() != 0) return copy_numbers(items, width, is_kept);
    std::vector<Offset<void>> copies;
    for (size_t at = 0; at < items.size(); at += width) {
      const uint8_t* item = in_.follow(&items[at]);
      const uoffset_t copy = field.layouts.empty()
                                 ? copy_text(is_kept ? in_.items(item) : "", is_in_attribute)
                                 : copy_table(*field.layouts.front(), item, place);
      if (copy != 0) copies.emplace_back(copy);
    }
    return out_.CreateVector(copies).o;
  }

  // Nothing if the table has no such field.
  std::optional<uint64_t> copy_field(const Layout& layout, const Table& table, const Field& field,
                                     Place place) {
    if (field.width() != 0 && !field.is_repeated) {
      const std::string_view number = in_.number(table, field);
      return number.empty() ? std::nullopt : std::optional(number_in(number));
    }
    const uint8_t* target = in_.target(table, field);
    if (target == nullptr) return {};
    const bool is_in_attribute = layout.role == Role::kAttribute && field.name != "name";
    if (field.is_repeated) return copy_list(field, target, place, is_in_attribute);
    if (field.layouts.empty()) return copy_text(in_.items(target), is_in_attribute);
    const uint64_t choice =
        field.layouts.size() == 1 ? 0 : number_in(in_.number(table, *layout.find(field.number - 1))) - 1;
    if (choice >= field.layouts.size()) return {};
    return copy_table(*field.layouts[choice], target, place);
  }

  bool withholds_elements(const Layout& layout, const Table& table, Place place) {
    const uint8_t* raw = in_.target(table, layout["raw"]);
    const std::string_view offset = in_.number(table, layout["offset"]), elements = in_.items(raw);
    if (raw == nullptr && !offset.empty() && static_cast<int64_t>(number_in(offset)) >= 0) return false;
    TensorInfo tensor{.element = number_in(in_.number(table, layout["element"])),
                      .stored_bytes = elements.size(),
                      .is_all = [&](uint8_t byte) {
                        return elements.find_first_not_of(static_cast<char>(byte)) == elements.npos;
                      }};
    const std::string_view dims = in_.items(in_.target(table, layout["dims"]), sizeof(int64_t));
    for (size_t at = 0; at < dims.size(); at += sizeof(int64_t))
      tensor.add_axis(number_in(dims.substr(at, sizeof(int64_t))));
    return !keeps_tensor(place, tensor);
  }

  Place place_within(const Layout& layout, const Table& table, Place outer) {
    if (layout.role == Role::kNode) return {.domain = in_.text(table, layout["domain"])};
    return layout.role == Role::kAttribute ? Place{outer.domain, in_.text(table, layout["name"])} : Place{};
  }

  // 0 for an entry that is not kept.
  uoffset_t copy_table(const Layout& layout, const uint8_t* start, Place place) {
    spend(sizeof(uoffset_t));
    const Table& table = in_.enter(start);
    if (layout.role == Role::kEntry &&
        !keeps_entry(layout, in_.text(table, layout["key"]), in_.text(table, layout["value"]))) {
      in_.leave();
      return 0;
    }
    const bool is_withheld = layout.role == Role::kTensor && withholds_elements(layout, table, place);
    const Place inner = place_within(layout, table, place);
    std::vector<Slot> slots;
    for (const Field& field : layout.fields) {
      if (is_withheld && field.name == "raw") continue;
      const auto value =
          is_withheld && field.name == "offset" ? kWithheldOffset : copy_field(layout, table, field, inner);
      if (value) slots.push_back({&field, *value});
    }
    in_.leave();
    return write_table(slots);
  }

  uoffset_t write_table(const std::vector<Slot>& slots) {
    const uoffset_t start = out_.StartTable();
    for (const auto [field, value] : slots) {
      switch (field->is_repeated ? 0 : field->width()) {
        case 1: out_.AddElement<uint8_t>(slot_of(*field), value); break;
        case 4: out_.AddElement<uint32_t>(slot_of(*field), value); break;
        case 8: out_.AddElement<uint64_t>(slot_of(*field), value); break;
        default: out_.AddOffset(slot_of(*field), Offset<void>(value));
      }
    }
    return out_.EndTable(start);
  }

  const FileView& file_;
  Reader in_;
  size_t budget_;
  flatbuffers::FlatBufferBuilder out_;
};

}  // namespace

void append_ort_without_weights(const FileView& file, std::string& out) {
  require(file.bytes().size() < FLATBUFFERS_MAX_BUFFER_SIZE);
  Copier(file).append_to(out);
}

}  // namespace opkiln::client
