#include "server/ort/names.h"

#include <algorithm>
#include <array>

#include "server/base/error.h"
#include "server/ort/export.h"
#include "server/usage/schemas.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

constexpr std::array<std::string_view, kElementTypeCount> kCppNames = {"",
                                                                       "float",
                                                                       "uint8_t",
                                                                       "int8_t",
                                                                       "uint16_t",
                                                                       "int16_t",
                                                                       "int32_t",
                                                                       "int64_t",
                                                                       "std::string",
                                                                       "bool",
                                                                       "MLFloat16",
                                                                       "double",
                                                                       "uint32_t",
                                                                       "uint64_t",
                                                                       "complex64",
                                                                       "complex128",
                                                                       "BFloat16",
                                                                       "Float8E4M3FN",
                                                                       "Float8E4M3FNUZ",
                                                                       "Float8E5M2",
                                                                       "Float8E5M2FNUZ",
                                                                       "UInt4x2",
                                                                       "Int4x2",
                                                                       "float4e2m1",
                                                                       "float8e8m0",
                                                                       "UInt2x4",
                                                                       "Int2x4"};

ElementType from_cpp_name(std::string_view name) {
  return element_type(std::ranges::find(kCppNames, name) - kCppNames.begin());
}

// What a name means in ONNX, NumPy or everyday use.
ElementType meant_by(std::string_view name) {
  if (name == "float32" || name == "fp32") return kFloat;
  if (name == "float64") return kDouble;
  if (name == "half" || name == "fp16") return kFloat16;
  return element_type_named(name);
}

[[noreturn]] void refuse_type(std::string_view name) {
  std::vector<std::string> candidates;
  for (const ElementType type : kNamedTypes) candidates.emplace_back(cpp_name(type));
  const ElementType meant = meant_by(name);
  const std::string hint = suggestion(meant != kUndefined ? cpp_name(meant) : name, candidates);
  throw Error(Error::Kind::kInvalid, concat("unknown type '", shown(name), "'",
                                            hint.empty() ? "; the types are " + joined(candidates) : hint));
}

}  // namespace

std::string_view cpp_name(ElementType type) { return kCppNames[static_cast<size_t>(type)]; }

std::vector<std::string_view> cpp_names(TypeSet types) {
  std::vector<std::string_view> names;
  for (const ElementType type : types) names.push_back(cpp_name(type));
  std::ranges::sort(names);
  return names;
}

ElementType parse_cpp_type(std::string_view name) {
  if (!kNamedTypes.contains(from_cpp_name(name))) refuse_type(name);
  return from_cpp_name(name);
}

ElementType parse_type(std::string_view name) {
  const ElementType type = element_type_named(name);
  return type != kUndefined ? type : parse_cpp_type(name);
}

TypeSet parse_types(std::span<const std::string> names) {
  TypeSet types;
  for (const std::string& item : names) {
    for (const std::string_view name : pieces(item, ',')) types |= parse_type(name);
  }
  if (types.empty()) throw Error(Error::Kind::kInvalid, "the list of types is empty");
  return types;
}

OperatorId parse_operator(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string op(trimmed(text.substr(colon + 1)));
  const std::string domain(colon != std::string_view::npos ? trimmed(text.substr(0, colon)) : "");
  if (!domain.empty() && newest_opset(domain) == 0) {
    throw Error(Error::Kind::kInvalid,
                concat("unknown domain '", shown(domain), "'", suggestion(domain, known_domains())));
  }
  if (!schemas_of(domain, op).empty()) return {domain, op};
  for (const std::string_view home : {"ai.onnx", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc"}) {
    if (schemas_of(home, op).empty()) continue;
    if (domain.empty()) return {std::string(home), op};
    throw Error(Error::Kind::kInvalid, concat(op, " is an operator of ", home, ", not of ", domain));
  }
  throw Error(Error::Kind::kInvalid,
              concat("unknown operator '", shown(op), "'", suggestion(op, known_operator_names())));
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char letter) {
    return letter > ' ' && letter < 0x7F &&
           std::string_view("!\"#'?,;[]{}\\").find(letter) == std::string_view::npos;
  };
  return !name.empty() && std::ranges::all_of(name, is_plain);
}

}  // namespace opkiln::ort
