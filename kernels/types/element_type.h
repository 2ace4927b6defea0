// The types of tensor elements, and sets of them.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/enum_set.h"

namespace opkiln {

// Numbered as in ONNX's TensorProto.DataType.
enum class ElementType : uint8_t {
  kUndefined,
  kFloat,
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kInt32,
  kInt64,
  kString,
  kBool,
  kFloat16,
  kDouble,
  kUint32,
  kUint64,
  kComplex64,
  kComplex128,
  kBfloat16,
  kFloat8E4M3FN,
  kFloat8E4M3FNUZ,
  kFloat8E5M2,
  kFloat8E5M2FNUZ,
  kUint4,
  kInt4,
  kFloat4E2M1,
  kFloat8E8M0,
  kUint2,
  kInt2,
};
using enum ElementType;

inline constexpr int kElementTypeCount = static_cast<int>(kInt2) + 1;

using TypeSet = EnumSet<ElementType>;
constexpr TypeSet operator|(ElementType a, ElementType b) { return TypeSet(a) | b; }

inline constexpr TypeSet kAllTypes = TypeSet::from_bits((1U << kElementTypeCount) - 1) - kUndefined;

// kUndefined for a number that names no type.
constexpr ElementType element_type(int64_t number) {
  return number > 0 && number < kElementTypeCount ? static_cast<ElementType>(number) : kUndefined;
}

// ONNX's name, as in "tensor(float16)".
const char* name_of(ElementType type);

// The inverse of name_of; kUndefined for any other text.
ElementType element_type_named(std::string_view name);

// The bits that one element takes in a file's raw data; 0 for strings.
int serialized_bits(ElementType type);

}  // namespace opkiln
