// What an outline may hold. python/opkiln/_outline/rules.json says it, for both clients; this reads that
// file.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace opkiln::client {

struct Layout;

struct Field {
  enum class Kind : uint8_t { kVarint, kFixed8, kFixed32, kFixed64, kBytes, kMessage };

  // Of a number with a fixed width; otherwise 0.
  size_t width() const;

  std::string name;
  uint32_t number = 0;  // In .onnx its field number, and in .ort its slot.
  Kind kind = Kind::kBytes;
  bool is_repeated = false;
  std::vector<const Layout*> layouts;  // Of a message. A union has several.
};

// The listed fields of a message or a table.
struct Layout {
  // What the rules look at. An entry is a key with a value.
  enum class Role : uint8_t { kPlain, kNode, kAttribute, kTensor, kEntry };

  const Field* find(uint64_t number) const { return number < by_number.size() ? by_number[number] : nullptr; }
  const Field& operator[](std::string_view field) const;

  std::string name;
  Role role = Role::kPlain;
  std::vector<Field> fields;  // By ascending number.
  std::vector<const Field*> by_number;
};

const Layout& onnx_root();
const Layout& ort_root();

// Where a value stands. An initializer has neither.
struct Place {
  std::string_view domain, attribute;
};

struct TensorInfo {
  // The count saturates, and takes a negative size for a huge one.
  void add_axis(uint64_t size) {
    if (__builtin_mul_overflow(count, size, &count)) count = UINT64_MAX;
  }

  uint64_t element = 0, count = 1;
  uint64_t stored_bytes = 0;
  std::function<bool(uint8_t)> is_all;  // Whether each element is this one.
};

bool keeps_tensor(Place place, const TensorInfo& tensor);

// `list` is "floats", "ints" or "strings". One that is not kept gets zeros or empty strings, so that its
// length stays.
bool keeps_list(Place place, std::string_view list, uint64_t count);

// Of a string in an attribute: all or nothing.
std::string_view kept_of(std::string_view text);

bool keeps_entry(const Layout& layout, std::string_view key, std::string_view value);

}  // namespace opkiln::client
