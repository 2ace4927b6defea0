// The gate's verdict, for a terminal, a pull request and a CI system.
#pragma once

#include <string>

#include "opkiln/v1/usage.pb.h"

namespace opkiln::command {

std::string plain_report(const v1::CheckResponse& response);
std::string markdown_report(const v1::CheckResponse& response);
// A suite for each verdict, and in it a case for each model and each sample. Budgets have their own.
std::string junit_report(const v1::CheckResponse& response);

}  // namespace opkiln::command
