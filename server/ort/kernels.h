// The CPU kernels of the ONNX Runtime release that our tables were made from.
#pragma once

#include <optional>
#include <string_view>

#include "server/usage/usage.h"

namespace opkiln::ort {

std::string_view checked_version();
int newest_onnx_opset();

// The numbers with which a config selects a kernel.
struct VersionRange {
  int first = 0, last = 0;

  bool holds(int version) const { return first <= version && version <= last; }
};

// The range of the kernels for a since-version, whatever their types.
std::optional<VersionRange> serving_range(std::string_view domain, std::string_view op, int since_version);

// Whether a kernel takes the row's version and types. Whatever is open, or is no tensor, is taken to fit.
bool has_kernel(const UsageRow& row);

// The row with float in place of float16, as it runs between casts.
UsageRow in_float(UsageRow row);

// The types of input 0 in any of an operator's kernels.
TypeSet first_input_types(std::string_view domain, std::string_view op);

// Those of a row's types that are in the name of its kernel's registration, where a global list looks for
// them. The package does not give those names, so in doubt a kernel for one type is taken to be named by it.
TypeSet naming_types(const UsageRow& row);

}  // namespace opkiln::ort
