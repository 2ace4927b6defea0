// Queries on a catalog of 10,000 and of 100,000 models in 100 products.
#include <benchmark/benchmark.h>

#include "server/access/access.h"
#include "server/base/messages.h"
#include "server/fleet/fleet.h"
#include "server/libraries/queue.h"
#include "tests/bench/synthetic_catalog.h"

namespace opkiln {
namespace {

struct Service {
  explicit Service(int64_t models) { fill_catalog(store, models); }

  TemporaryFolder folder{std::filesystem::temp_directory_path()};
  storage::Store store{folder.path()};
  Planner planner{built_in_targets(), store.scratch()};
  Workshop workshop{store.scratch(), store.scratch(), 1};
  BuildQueue builds{store, planner, workshop, 0};
  Fleet fleet{store, planner, builds, {}};
  Caller caller = Access(store.catalog(), {}, false).authenticate("");
};

Service& service_of(int64_t models) {
  static std::map<int64_t, Service> services;
  return services.try_emplace(models, models).first->second;
}

template <class Request, class Response>
void measure(const char* name, Response (Fleet::*operation)(const Caller&, const Request&),
             const char* request_json) {
  const auto request = from_json<Request>(request_json);
  const auto run = [=](benchmark::State& state) {
    Service& service = service_of(state.range());
    while (state.KeepRunning())
      benchmark::DoNotOptimize((service.fleet.*operation)(service.caller, request).SerializeAsString());
  };
  benchmark::RegisterBenchmark(name, run)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace opkiln

int main(int argc, char** argv) {
  using opkiln::Fleet, opkiln::measure;
  measure("product_config", &Fleet::config, R"({"products": ["product7"]})");
  measure("product_config_1.21", &Fleet::config,
          R"({"products": ["product7"], "options": {"ort_version": "1.21"}})");
  measure("product_usage", &Fleet::usage, R"({"products": ["product7"]})");
  measure("fleet_config", &Fleet::config, "{}");
  measure("fleet_config_1.17", &Fleet::config, R"({"options": {"ort_version": "1.17"}})");
  measure("fleet_config_1.32", &Fleet::config, R"({"options": {"ort_version": "1.32"}})");
  measure("fleet_upgrade", &Fleet::preview_upgrade, R"({"before": "1.17"})");
  measure("fleet_usage", &Fleet::usage, "{}");
  measure("fleet_who_uses_double", &Fleet::usage, R"({"type": "double", "group_by": ["GROUPING_MODEL"]})");
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
