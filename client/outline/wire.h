// Protobuf's wire format, read in place and by a layout. Whatever is malformed throws NoModel.
#pragma once

#include <utility>

#include "client/outline/outline.h"
#include "client/outline/rules.h"

namespace opkiln::client::wire {

enum Type : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

inline std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) throw NoModel();
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

inline uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(bytes, 1)[0]);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  throw NoModel();
}

inline uint64_t varint_in(std::string_view bytes) { return bytes.empty() ? 0 : take_varint(bytes); }

inline std::string_view take_content(std::string_view& bytes, uint64_t type) {
  if (type == kBytes) return take(bytes, take_varint(bytes));
  if (type == kFixed32 || type == kFixed64) return take(bytes, type == kFixed32 ? 4 : 8);
  if (type != kVarint) throw NoModel();
  std::string_view rest = bytes;
  take_varint(rest);
  return take(bytes, bytes.size() - rest.size());
}

// Repeated numbers may come packed. With any other wrong type, a field is an unknown one to protobuf.
inline bool can_have(const Field& field, uint64_t type) {
  switch (field.kind) {
    case Field::Kind::kVarint: return type == kVarint || (type == kBytes && field.is_repeated);
    case Field::Kind::kFixed32: return type == kFixed32 || (type == kBytes && field.is_repeated);
    case Field::Kind::kFixed64: return type == kFixed64 || (type == kBytes && field.is_repeated);
    default: return type == kBytes;
  }
}

struct Occurrence {
  const Field& field;
  std::string_view whole, content;  // With and without the tag and the length.
};

// Calls `visit(Occurrence)` for the listed fields alone.
template <class Visit>
void for_each(const Layout& layout, std::string_view message, Visit visit) {
  while (!message.empty()) {
    const std::string_view start = message;
    const uint64_t tag = take_varint(message);
    if (tag >> 3 == 0) throw NoModel();
    const std::string_view content = take_content(message, tag & 7);
    if (const Field* field = layout.find(tag >> 3); field != nullptr && can_have(*field, tag & 7))
      visit(Occurrence{*field, start.substr(0, start.size() - message.size()), content});
  }
}

// The content of a field's last occurrence.
inline std::string_view last(const Layout& layout, std::string_view message, std::string_view name) {
  std::string_view content;
  for_each(layout, message, [&, wanted = &layout[name]](const Occurrence& it) {
    if (&it.field == wanted) content = it.content;
  });
  return content;
}

}  // namespace opkiln::client::wire
