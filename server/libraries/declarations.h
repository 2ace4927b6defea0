// Our kernels, as their own sources declare them.
#pragma once

#include <map>
#include <string>

#include "types/declaration.h"

namespace opkiln {

struct DeclaredKernel {
  const Declaration& declaration;
  std::string source;  // "ops/cast.cc"
};

// By kernel id.
const std::map<std::string, DeclaredKernel>& declared_kernels();

// Empty if no kernel could have that domain and name.
std::string kernel_id(std::string_view domain, std::string_view op);

}  // namespace opkiln
