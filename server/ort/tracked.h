// The operators whose types ONNX Runtime's reduced build tracks, and the types that it keeps regardless.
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

inline constexpr size_t kMostTrackedArguments = 3;

struct Tracking {
  std::vector<Argument> arguments;  // Inputs first, in order.
  std::vector<size_t> naming;       // The positions of those whose types name a registration, in its order.
  TypeSet always_kept;              // Registrations that no config drops.
  TypeSet named;                    // The types that a config can list.

  // OneHot's arguments are tracked together.
  bool by_triples() const { return naming.size() == 3; }
};

// As the newest version tracks it, by which configs and pins are read. Null for an untracked operator.
const Tracking* tracking_of(std::string_view domain, std::string_view op);

// The types that the kernel for a row keeps for a tracked argument, whatever config and header say.
TypeSet kept_regardless(const UsageRow& row, Argument argument);

// What a row needs of an argument: nothing if it is absent, and kAllTypes if it is open or no tensor. A
// sequence counts as its items.
TypeSet types_of(const UsageRow& row, Argument argument);

// Those before the argument become kAnyType if the row lacks them.
void set_type(UsageRow& row, Argument argument, const ValueType& type);

// "input 0".
std::string describe(Argument argument);

}  // namespace opkiln::ort
