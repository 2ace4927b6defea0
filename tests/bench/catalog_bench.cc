// Queries on a catalog of 10,000 and of 100,000 models in 100 products.
#include <benchmark/benchmark.h>

#include "server/access/access.h"
#include "server/base/messages.h"
#include "server/fleet/fleet.h"
#include "server/libraries/queue.h"
#include "storage/properties.h"
#include "tests/bench/synthetic_catalog.h"

namespace opkiln {
namespace {

struct Service {
  explicit Service(int64_t models, Policy chosen = {}) : policy(std::move(chosen)) {
    fill_catalog(store, models);
    const std::stop_source at_once;
    at_once.request_stop();
    fleet.keep_up(at_once.get_token());  // As at a server's start.
  }

  Policy policy;
  std::mt19937 random{1};
  TemporaryFolder folder{std::filesystem::temp_directory_path()};
  storage::Store store{folder.path()};
  Planner planner{built_in_targets(), store.scratch()};
  Workshop workshop{store.scratch(), store.scratch(), 1};
  BuildQueue builds{store, planner, workshop, 0};
  Fleet fleet{store, planner, builds, policy};
  Caller caller = Access(store.catalog(), {}, false).authenticate("");
};

Service& service_of(int64_t models) {
  static std::map<int64_t, Service> services;
  return services.try_emplace(models, models).first->second;
}

// It is called before each answer, and is not timed.
using Prelude = void (*)(Service&);

void nothing(Service&) {}

// A retrained model has new bytes and the usage that it had.
void retrain_a_model(Service& service) {
  service.store.catalog().write([&](storage::Database& db) {
    const std::vector<storage::ProductRecord> products = list_products(db);
    const storage::Id product = products[service.random() % products.size()].id;
    const std::vector<storage::MemberRecord> members = list_members(db, product);
    const storage::MemberRecord& old = members[service.random() % members.size()];
    const storage::Id model = store_usage(db, sha256(old.model.digest), 1, load_usage(db, old.model));
    storage::MemberChange(db, product, {{old.name, old.model.id}}, {{old.name, model}}).apply(db, product);
  });
}

void forget_all_plans(Service& service) { service.store.catalog().write(storage::renew_usage_generation); }

template <class Request, class Response>
void measure(const char* name, Response (Fleet::*operation)(const Caller&, const Request&),
             const char* request_json, Prelude prelude = nothing) {
  const auto request = from_json<Request>(request_json);
  const auto run = [=](benchmark::State& state) {
    Service& service = service_of(state.range());
    while (state.KeepRunning()) {
      state.PauseTiming();
      prelude(service);
      state.ResumeTiming();
      benchmark::DoNotOptimize((service.fleet.*operation)(service.caller, request).SerializeAsString());
    }
  };
  benchmark::RegisterBenchmark(name, run)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
}

// Replaces one member of a product of that many, with a file that the server has not seen.
void upload_under_a_quota(benchmark::State& state) {
  Service service(0, {.quotas = {.of_each = 1'000'000'000}, .builds_only_on_request = true});
  fill_product(service.store, "camera", state.range());
  for (int64_t number = 0; state.KeepRunning(); ++number) {
    const std::string content = fmt::format("# {}\nai.onnx;14;Add\n", number);
    v1::UploadRequest::Header header;
    header.set_product("camera");
    v1::Member& member = *header.add_members();
    member.set_name("new.config");
    member.set_digest(sha256(content));
    member.set_size(content.size());
    service.fleet.upload(service.caller, header, [&, is_sent = false](v1::FileChunk& chunk) mutable {
      chunk.set_digest(member.digest());
      chunk.set_data(content);
      return !std::exchange(is_sent, true);
    });
  }
}
BENCHMARK(upload_under_a_quota)->Arg(100)->Arg(10'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace opkiln

int main(int argc, char** argv) {
  using opkiln::Fleet, opkiln::forget_all_plans, opkiln::measure;
  measure("product_config", &Fleet::config, R"({"products": ["product7"]})");
  measure("product_usage", &Fleet::usage, R"({"products": ["product7"]})");
  measure("fleet_config", &Fleet::config, "{}");
  measure("fleet_config_after_an_upload", &Fleet::config, "{}", opkiln::retrain_a_model);
  measure("first_fleet_config", &Fleet::config, "{}", forget_all_plans);
  measure("first_fleet_config_1.17", &Fleet::config, R"({"options": {"ort_version": "1.17"}})",
          forget_all_plans);
  measure("first_fleet_config_1.32", &Fleet::config, R"({"options": {"ort_version": "1.32"}})",
          forget_all_plans);
  measure("fleet_products", &Fleet::list_products, "{}");
  measure("fleet_upgrade", &Fleet::preview_upgrade, R"({"before": "1.17"})");
  measure("fleet_usage", &Fleet::usage, "{}");
  measure("fleet_who_uses_double", &Fleet::usage, R"({"type": "double", "group_by": ["GROUPING_MODEL"]})");
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
