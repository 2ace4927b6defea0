#pragma once

#include "server/libraries/target.h"
#include "server/usage/usage.h"

namespace opkiln {

// Why no library for the target can load a model, whatever its kernels: a phrase for each cause.
std::vector<std::string> limits_passed(const Target& target, const Usage& usage);

}  // namespace opkiln
