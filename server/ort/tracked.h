// The 88 operators whose types ONNX Runtime's reduced build tracks, and the types that it keeps regardless.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/usage/usage.h"

namespace opkiln::ort {

struct Argument {
  bool output = false;
  int index = 0;

  bool operator==(const Argument&) const = default;
};

struct Tracking {
  // Inputs first, in order. A typed registration is compared with the first, unless there are three: those
  // of OneHot, which are tracked together.
  std::vector<Argument> arguments;
  TypeSet always_kept;  // Registrations that no config drops.

  bool by_triples() const { return arguments.size() == 3; }
};

// Null for an untracked operator.
const Tracking* tracking_of(std::string_view domain, std::string_view op);

// The types that the kernel for a row keeps for a tracked argument, whatever config and header say.
TypeSet kept_regardless(const UsageRow& row, Argument argument);

// What a row needs of an argument: nothing if it is absent, and kAllTypes if it is open or no tensor. A
// sequence counts as its items.
TypeSet types_of(const UsageRow& row, Argument argument);

// Those before the argument become kAnyType if the row lacks them.
void set_type(UsageRow& row, Argument argument, std::string_view type);

// "input 0".
std::string describe(Argument argument);

}  // namespace opkiln::ort
