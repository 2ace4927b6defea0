// The kernels as their own sources declare them, for the server. No device library has this folder.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "selection/declaration.h"

namespace opkiln {

struct DeclaredKernel {
  const Declaration& declaration;
  std::string source;  // "ops/elementwise/cast.cc"
  std::string text;    // For a Verdict.
};

// A fast path; see patterns/match.h.
struct DeclaredPattern {
  std::string name, source;
  std::string title, needs;
};

// In the order in which they are tried.
const std::vector<DeclaredPattern>& declared_patterns();

// By kernel id.
const std::map<std::string, DeclaredKernel>& declared_kernels();

// Empty if no kernel could have that domain and name.
std::string kernel_id(std::string_view domain, std::string_view op);

// Null if there is none.
const DeclaredKernel* kernel_for(std::string_view domain, std::string_view op);

}  // namespace opkiln
