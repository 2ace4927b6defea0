// The process's Prometheus metrics, for any number of threads. No label comes from a user, so they name no
// product and their number is bounded.
#pragma once

#include <ctime>
#include <string>

namespace opkiln::metrics {

void count_call(const std::string& method, const std::string& code, double seconds);
void count_build(const std::string& target, const std::string& result, double seconds);
// The time of the last good one; 0 if there is none. From the first call on, its age is a metric.
void set_last_backup(std::time_t time);
void count_backup(bool succeeded);
void set_gauge(const std::string& name, const std::string& help, double value);

// In the text format.
std::string collect();

}  // namespace opkiln::metrics
