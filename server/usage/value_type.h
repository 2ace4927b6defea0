#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>

#include "model/model.h"

namespace opkiln {

// The type of an operator's argument. It is immutable, and cheap to copy.
class ValueType {
 public:
  enum class Kind : uint8_t {
    kAbsent,  // The argument is left out.
    kAny,     // Not known, or not limited.
    kTensor,
    kSparse,
    kSequence,
    kMap,
    kOptional,
    kOpaque,
  };

  constexpr ValueType() = default;

  // A tensor; any type for kUndefined.
  constexpr ValueType(ElementType element)
      : kind_(element != kUndefined ? Kind::kTensor : Kind::kAny), element_(element) {}

  static ValueType sequence_of(ValueType item);
  static ValueType map_of(ElementType key, ValueType value);
  static ValueType optional_of(ValueType content);

  // Any type for null.
  static ValueType declared(const model::Type* type);

  // The form in the catalog and the API: "float", "sparse(float)", "seq(int64)", "map(string,float)",
  // "optional(seq(float))" or "opaque(domain,name)", with "*" for any part; "" if it is absent.
  std::string text() const;
  // What is not such a text is any type.
  static ValueType parse(std::string_view text);

  Kind kind() const { return kind_; }
  bool is_absent() const { return kind_ == Kind::kAbsent; }
  bool is_any() const { return kind_ == Kind::kAny; }
  // Present, and with no part left open.
  bool is_known() const { return kind_ == Kind::kTensor || is_known_container(); }

  // kUndefined unless it is a plain tensor.
  ElementType element() const { return kind_ == Kind::kTensor ? element_ : kUndefined; }
  // What it holds if it is such a container, and otherwise itself.
  const ValueType& unwrapped(Kind container) const;
  // Itself without the sequences and optionals around it.
  const ValueType& held() const;
  // Those of all its parts, a map's keys included.
  TypeSet elements() const;

  std::strong_ordering operator<=>(const ValueType& other) const;
  bool operator==(const ValueType& other) const {
    return kind_ == other.kind_ && element_ == other.element_ &&
           (nested_ == other.nested_ || (*this <=> other) == 0);
  }

 private:
  struct Nested;

  ValueType(Kind kind, ElementType element, ValueType content, std::string name = {});
  bool is_known_container() const;

  Kind kind_ = Kind::kAbsent;
  ElementType element_ = kUndefined;  // Of a tensor, or of a map's keys.
  std::shared_ptr<const Nested> nested_;
};

inline constinit const ValueType kAbsentType;
inline constinit const ValueType kAnyType = kUndefined;

}  // namespace opkiln
