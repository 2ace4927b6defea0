// The type signatures of all operators that ONNX and ONNX Runtime define.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/usage/value_type.h"

namespace opkiln {

// An input or an output of an operator.
struct Formal {
  enum class Repeats : uint8_t { kNo, kWithOneType, kWithAnyTypes };

  int variable = -1;  // An index into Schema::variables, if it has a type variable.
  ValueType literal;  // Its type, if only one is allowed.
  Repeats repeats = Repeats::kNo;
};

struct Schema {
  std::string_view domain, op;
  int since_version = 0;
  std::vector<std::string_view> variables;
  std::vector<Formal> inputs, outputs;

  // What the schema says of an argument. It says nothing of a surplus one, or of one whose type is free.
  Formal formal(bool output, size_t index) const;
};

// Every version of an operator, oldest first; none for an unknown one.
std::span<const Schema> schemas_of(std::string_view domain, std::string_view op);

// The version that is in force in an opset, or null.
const Schema* find_schema(std::string_view domain, std::string_view op, int opset);

// 0 for an unknown domain.
int newest_opset(std::string_view domain);

// Sorted and unique; the names are those of all domains, without their domain.
const std::vector<std::string>& known_operator_names();
const std::vector<std::string>& known_domains();

// The types that a node's arguments give to its schema's variables.
class Bindings {
 public:
  explicit Bindings(const Schema& schema) : schema_(schema) {}

  // The first known type of a variable stays.
  void bind(bool output, size_t index, const ValueType& type);

  template <class Types>
  void bind_all(bool output, const Types& types) {
    for (size_t index = 0; index < types.size(); ++index) bind(output, index, types[index]);
  }

  // What the schema and the other arguments make of an argument; kAnyType if nothing.
  ValueType type_of(bool output, size_t index) const;

  // kAbsentType if no argument has that variable; the type that `name` spells if the schema
  // has no such variable.
  ValueType substitute(std::string_view name) const;

  static constexpr size_t kMostVariables = 12;

 private:
  const Schema& schema_;
  std::array<ValueType, kMostVariables> types_;
};

}  // namespace opkiln
