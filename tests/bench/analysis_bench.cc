// Times analysis and export. Files after the flags are analysed and exported too, as one product.
#include <benchmark/benchmark.h>

#include "server/ort/export.h"
#include "server/ort/members.h"
#include "support/files.h"
#include "tests/unit/analysis/model_writer.h"

namespace opkiln {
namespace {

using namespace writer;

std::string onnx_chain(int64_t length, int64_t weight_bytes = 4) {
  constexpr std::string_view kOperators[] = {"Add", "Mul", "MatMul", "Sub", "Div", "Pow", "Max", "PRelu"};
  std::string graph = input("value0") + field(5, tensor("w", kFloat, weight_bytes / 4,
                                                        field(9, std::string(weight_bytes, 'w'))));
  for (int64_t i = 0; i < length; ++i) {
    graph += node(kOperators[i % std::ssize(kOperators)], concat("value", i, " w"), concat("value", i + 1));
  }
  return onnx_file(graph);
}

void time_analysis(benchmark::State& state, const std::string& file) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(analyze("model", file));
}

void onnx_nodes(benchmark::State& state) { time_analysis(state, onnx_chain(state.range())); }
void ort_nodes(benchmark::State& state) { time_analysis(state, ort_chain("Relu", 14, state.range())); }
void weight_megabytes(benchmark::State& state) { time_analysis(state, onnx_chain(100, state.range() << 20)); }

BENCHMARK(onnx_nodes)->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);
BENCHMARK(ort_nodes)->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond);
BENCHMARK(weight_megabytes)->Arg(1)->Arg(256)->Unit(benchmark::kMillisecond);

std::vector<MemberUsage> analyze_all(const std::vector<std::string>& paths) {
  std::vector<MemberUsage> members;
  members.reserve(paths.size());
  for (const std::string& path : paths)
    members.push_back({"product", path, "", analyze(path, FileView(path).bytes())});
  return members;
}

void files_to_config(benchmark::State& state, const std::vector<std::string>& paths) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(ort::export_config(analyze_all(paths)));
}

void config_of_100_members(benchmark::State& state, const std::vector<std::string>& paths) {
  std::vector<MemberUsage> members = analyze_all(paths);
  members.resize(100);
  for (size_t i = paths.size(); i < members.size(); ++i) members[i] = members[i % paths.size()];
  while (state.KeepRunning()) benchmark::DoNotOptimize(ort::export_config(members));
}

}  // namespace
}  // namespace opkiln

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  if (const std::vector<std::string> paths(words + 1, words + count); !paths.empty()) {
    benchmark::RegisterBenchmark("files_to_config", opkiln::files_to_config, paths)
        ->Unit(benchmark::kMillisecond);
    benchmark::RegisterBenchmark("config_of_100_members", opkiln::config_of_100_members, paths)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}
