// How ONNX Runtime's build spells types and operators.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "types/element_type.h"

namespace opkiln::ort {

// The types that have a name in some version.
inline constexpr TypeSet kNamedTypes = kAllTypes - (kComplex64 | kComplex128 | kFloat4E2M1 | kFloat8E8M0);
inline constexpr TypeSet kPackedTypes = kUint4 | kInt4 | kUint2 | kInt2;

// "int8_t", "MLFloat16"; ONNX's name for a type that has none.
std::string_view cpp_name(ElementType type);

// Sorted bytewise.
std::vector<std::string_view> cpp_names(TypeSet types);

// Both throw Error (kInvalid), naming the nearest name. The second accepts ONNX's names too.
ElementType parse_cpp_type(std::string_view name);
ElementType parse_type(std::string_view name);

struct OperatorId {
  std::string domain, op;

  bool operator<(const OperatorId& other) const {
    return std::tie(domain, op) < std::tie(other.domain, other.op);
  }
};

// A known operator from "[DOMAIN:]OP". Throws Error (kInvalid), naming the nearest one.
OperatorId parse_operator(std::string_view text);

// Whether a config can hold the name of a domain or an operator without being misread.
bool is_plain_name(std::string_view name);

}  // namespace opkiln::ort
