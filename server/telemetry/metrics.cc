#include "server/telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <atomic>
#include <cmath>

namespace opkiln::metrics {
namespace {

using prometheus::BuildCounter, prometheus::BuildGauge, prometheus::BuildHistogram;
using Buckets = prometheus::Histogram::BucketBoundaries;

prometheus::Registry& registry() {
  static prometheus::Registry one;
  return one;
}

constexpr std::time_t kNoSchedule = -1;
std::atomic<std::time_t> last_backup = kNoSchedule;

}  // namespace

void count_call(const std::string& method, const std::string& code, double seconds) {
  static auto& calls =
      BuildCounter().Name("opkiln_calls_total").Help("Calls that have ended").Register(registry());
  static auto& times =
      BuildHistogram().Name("opkiln_call_seconds").Help("How long calls took").Register(registry());
  calls.Add({{"method", method}, {"code", code}}).Increment();
  times.Add({{"method", method}}, Buckets{0.001, 0.005, 0.01, 0.05, 0.25, 1, 5, 30, 300}).Observe(seconds);
}

void count_build(const std::string& target, const std::string& result, double seconds) {
  static auto& builds =
      BuildCounter().Name("opkiln_builds_total").Help("Builds that were run").Register(registry());
  static auto& times =
      BuildHistogram().Name("opkiln_build_seconds").Help("How long builds ran").Register(registry());
  builds.Add({{"target", target}, {"result", result}}).Increment();
  times.Add({{"target", target}}, Buckets{0.5, 1, 2, 5, 15, 60, 300, 1800}).Observe(seconds);
}

void set_last_backup(std::time_t time) { last_backup = time; }

void count_backup(bool succeeded) {
  static auto& backups =
      BuildCounter().Name("opkiln_backups_total").Help("Scheduled backups").Register(registry());
  backups.Add({{"result", succeeded ? "succeeded" : "failed"}}).Increment();
}

void set_gauge(const std::string& name, const std::string& help, double value) {
  BuildGauge().Name(name).Help(help).Register(registry()).Add({}).Set(value);
}

std::string collect() {
  if (const std::time_t time = last_backup; time != kNoSchedule) {
    set_gauge("opkiln_backup_age_seconds", "Of the last good backup",
              time == 0 ? INFINITY : std::max(0.0, std::difftime(std::time(nullptr), time)));
  }
  return prometheus::TextSerializer().Serialize(registry().Collect());
}

}  // namespace opkiln::metrics
