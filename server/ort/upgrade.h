#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/ort/export.h"

namespace opkiln::ort {

// What a reduced build holds of one operator, in two versions of ONNX Runtime.
struct KernelChange {
  struct Side {
    std::vector<int> versions;       // The operator's that have a kernel; none if it is not in the build.
    std::vector<std::string> types;  // Such as "float" or "output 0: int8"; "*" if they are not limited.

    bool operator==(const Side&) const = default;
  };

  std::string domain, op;
  Side before, after;
};

// The operators whose kernels or types differ between builds from the members' configs, in order.
std::vector<KernelChange> compare_runtimes(std::span<const MemberUsage> members, const Runtime& before,
                                           const Runtime& after, Optimization optimization,
                                           Architectures architectures);

}  // namespace opkiln::ort
