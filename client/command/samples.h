// Running a model here, on the libraries that a check has judged it by.
#pragma once

#include <vector>

#include "client/client.h"
#include "client/command/commands.h"

namespace opkiln::command {

// `folder` if it holds a sample itself, or else its folders that do. Throws if there is none.
std::vector<Path> find_samples(const Path& folder);

// Adds runs to each verdict without misses. Without a library that this machine can run, the model does not
// fit.
void run_samples(Client& client, const Arguments& arguments, const Path& model,
                 const std::vector<Path>& samples, v1::CheckResponse& response);

}  // namespace opkiln::command
