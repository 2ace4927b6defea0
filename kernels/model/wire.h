// Protobuf's wire format, read in place. Whatever would leave the message's bytes calls `fail`.
#pragma once

#include "model/model.h"

namespace opkiln::model {

enum class Wire : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The occurrences of a repeated string or message field, for a range-based for loop.
class Repeated {
 public:
  Repeated(Bytes rest, int field, size_t count) : rest_(rest), field_(field), left_(count + 1) { ++*this; }

  struct Iterator {
    Repeated& items;

    bool operator==(std::nullptr_t) const { return items.left_ == 0; }
    Bytes operator*() const { return *items; }
    void operator++() const { ++items; }
  };

  // A loop uses them up.
  [[gnu::always_inline]] Iterator begin() { return {*this}; }
  std::nullptr_t end() const { return nullptr; }
  Bytes operator*() const { return item_; }
  void operator++();

 private:
  Bytes rest_, item_;
  int field_;
  size_t left_;
};

// A message whose fields have been located in one pass. An absent field reads as zero or empty.
class Message {
 public:
  explicit Message(Bytes bytes);

  size_t count(int field) const { return fields_[field].count; }
  bool has(int field) const { return count(field) != 0; }
  int64_t number(int field) const {
    return fields_[field].has_bytes ? 0 : static_cast<int64_t>(fields_[field].last);
  }
  Bytes bytes(int field) const;
  std::string_view text(int field) const { return as_text(bytes(field)); }
  Repeated all(int field) const;

  // Counts the numbers of a repeated field, packed or not. Unless `out` is null, the low `width` bytes of
  // each go there.
  size_t numbers(int field, Wire wire, void* out = nullptr, size_t width = 0) const;

 private:
  static constexpr int kFields = 26;  // ONNX's highest field number is 25.

  struct Occurrences {
    uint32_t first;  // The offset of the first one's tag.
    uint32_t count : 31, has_bytes : 1;
    uint64_t last;  // The last one's number, or the offset of its bytes above their size.
  };

  Bytes bytes_;
  Occurrences fields_[kFields] = {};
};

}  // namespace opkiln::model
