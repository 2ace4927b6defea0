#include "model/wire.h"

#include <cstring>

#include "base/failure.h"

namespace opkiln::model {
namespace {

struct Field {
  uint64_t id = 0;
  Wire wire = Wire::kVarint;
  uint64_t number = 0;
  Bytes bytes;
};

[[noreturn]] void malformed() { fail("the file is truncated, damaged or not in ONNX's format"); }

Bytes take(Bytes& rest, uint64_t size) {
  if (size > rest.size()) malformed();
  const Bytes taken = rest.first(size);
  rest = rest.subspan(size);
  return taken;
}

uint64_t take_varint(Bytes& rest) {
  uint64_t number = 0;
  for (size_t i = 0; i < rest.size() && i < 10; ++i) {
    number |= static_cast<uint64_t>(rest[i] & 0x7F) << (7 * i);
    if (rest[i] < 0x80) {
      rest = rest.subspan(i + 1);
      return number;
    }
  }
  malformed();
}

uint64_t take_number(Bytes& rest, Wire wire) {
  if (wire == Wire::kVarint) return take_varint(rest);
  if (wire != Wire::kFixed32 && wire != Wire::kFixed64) malformed();
  const Bytes fixed = take(rest, wire == Wire::kFixed32 ? 4 : 8);
  uint64_t number = 0;
  std::memcpy(&number, fixed.data(), fixed.size());
  return number;
}

Field take_field(Bytes& rest) {
  const uint64_t tag = take_varint(rest);
  Field field{.id = tag >> 3, .wire = static_cast<Wire>(tag & 7)};
  if (field.id == 0) malformed();
  if (field.wire == Wire::kBytes) {
    field.bytes = take(rest, take_varint(rest));
  } else {
    field.number = take_number(rest, field.wire);
  }
  return field;
}

Field take_next(Bytes& rest, uint64_t id) {
  for (;;) {
    if (const Field field = take_field(rest); field.id == id) return field;
  }
}

}  // namespace

void Repeated::operator++() {
  if (--left_ != 0) item_ = take_next(rest_, field_).bytes;
}

Message::Message(Bytes bytes) : bytes_(bytes) {
  require(bytes.size() <= size_t{2} << 30, "over the limit of 2 GiB");
  for (Bytes rest = bytes; !rest.empty();) {
    const size_t offset = bytes.size() - rest.size();
    const Field field = take_field(rest);
    if (field.id >= kFields) continue;
    Occurrences& seen = fields_[field.id];
    if (seen.count++ == 0) seen.first = offset;
    seen.has_bytes = field.wire == Wire::kBytes;
    seen.last = seen.has_bytes
                    ? static_cast<uint64_t>(field.bytes.data() - bytes.data()) << 32 | field.bytes.size()
                    : field.number;
  }
}

Bytes Message::bytes(int field) const {
  const Occurrences& seen = fields_[field];
  return seen.has_bytes ? bytes_.subspan(seen.last >> 32, static_cast<uint32_t>(seen.last)) : Bytes();
}

Repeated Message::all(int field) const { return {bytes_.subspan(fields_[field].first), field, count(field)}; }

size_t Message::numbers(int field, Wire wire, void* out, size_t width) const {
  size_t found = 0;
  Bytes rest = bytes_.subspan(fields_[field].first);
  for (size_t left = count(field); left != 0; --left) {
    Field next = take_next(rest, field);
    for (bool single = next.wire != Wire::kBytes; single || !next.bytes.empty(); single = false, ++found) {
      if (!single) next.number = take_number(next.bytes, wire);
      if (out != nullptr) std::memcpy(static_cast<char*>(out) + found * width, &next.number, width);
    }
  }
  return found;
}

}  // namespace opkiln::model
