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

// A pattern or a pass; see patterns/match.h and passes/pass.h.
struct DeclaredOptimization {
  std::string name, source;
  std::string macro;  // That names it in a type header.
  std::string title, needs;
};

// The patterns come first, in the order in which they are tried.
const std::vector<DeclaredOptimization>& declared_optimizations();

// By kernel id.
const std::map<std::string, DeclaredKernel>& declared_kernels();

// Empty if no kernel could have that domain and name.
std::string kernel_id(std::string_view domain, std::string_view op);

// Null if there is none.
const DeclaredKernel* kernel_for(std::string_view domain, std::string_view op);

}  // namespace opkiln
