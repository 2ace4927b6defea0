// Comparing a model's outputs with those expected, both as the files of ONNX's test data.
#pragma once

#include <optional>
#include <string>

#include "support/files.h"

namespace opkiln::command {

// An element may differ by absolute + relative × |expected|. Without them integers must be equal, and real
// numbers get what suits their type.
struct Tolerances {
  std::optional<double> relative, absolute;
};

// The first difference between the output_N.pb of the two folders, as a phrase; empty if there is none.
// Throws std::runtime_error for a file that cannot be read.
std::string compare_outputs(const Path& model, const Path& expected, const Path& actual,
                            const Tolerances& tolerances);

}  // namespace opkiln::command
