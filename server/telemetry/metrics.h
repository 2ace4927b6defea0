// The process's Prometheus metrics, for any number of threads. No label comes from a user, so they name no
// product and their number is bounded.
#pragma once

#include <string>

namespace opkiln::metrics {

void count_call(const std::string& method, const std::string& code, double seconds);
void count_build(const std::string& target, const std::string& result, double seconds);
void set_gauge(const std::string& name, const std::string& help, double value);

// In the text format.
std::string collect();

}  // namespace opkiln::metrics
