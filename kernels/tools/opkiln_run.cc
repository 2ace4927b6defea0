// opkiln-run: runs a model on libopkiln, from and to files like those of ONNX's test data.
#include <getopt.h>

#include <climits>
#include <cstdio>
#include <cstdlib>

#include "api/cpu.h"
#include "base/extras.h"
#include "base/failure.h"
#include "os/os.h"
#include "runtime/mapped_file.h"
#include "tools/measure.h"
#include "tools/profile_report.h"
#include "tools/trial.h"
#include "tools/value_files.h"

namespace opkiln {
namespace {

constexpr char kUsage[] =
    R"(Usage: opkiln-run MODEL INPUT_DIR OUTPUT_DIR [--threads N] [--repeat N] [--profile] [--measure]
                  [--explain]
       opkiln-run --load|--try MODEL

Reads input_0.pb, input_1.pb, ... and writes output_0.pb, ...: each an ONNX TensorProto, SequenceProto,
MapProto or OptionalProto, by the type that the model declares.

  --threads N  compute on N threads (default 1)
  --repeat N   compute the whole model N times (default 1)
  --profile    print the time per node and per operator, after one more run that plans
  --measure    print the time to the outputs, the median of further runs, and the peak of memory
  --explain    print the plan: its tasks, what is fused into each, layouts and memory
  --load       only load the model
  --try        load it, and run it on made-up inputs if it declares their shapes
)";

struct Options {
  int threads = 1;
  int repeat = 1;
  bool profile = false;
  bool measures = false;
  bool explains = false;
  bool load_only = false;
  bool tries = false;
  std::span<char*> paths;
};

int positive_number(const char* option, const char* text) {
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  if (*end != '\0' || value < 1 || value > INT_MAX)
    fail("%s wants a positive number, not '%s'", option, text);
  return static_cast<int>(value);
}

Options parse(int argc, char** argv) {
  constexpr option kOptions[] = {{"threads", required_argument, nullptr, 't'},
                                 {"repeat", required_argument, nullptr, 'r'},
                                 {"profile", no_argument, nullptr, 'p'},
                                 {"measure", no_argument, nullptr, 'm'},
                                 {"load", no_argument, nullptr, 'l'},
                                 {"try", no_argument, nullptr, 'y'},
                                 {"explain", no_argument, nullptr, 'e'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  Options options;
  for (int found = 0; (found = getopt_long(argc, argv, "h", kOptions, nullptr)) != -1;) {
    switch (found) {
      case 't': options.threads = positive_number("--threads", optarg); break;
      case 'r': options.repeat = positive_number("--repeat", optarg); break;
      case 'p': options.profile = true; break;
      case 'm': options.measures = true; break;
      case 'e': options.explains = true; break;
      case 'y': options.tries = true; [[fallthrough]];
      case 'l': options.load_only = true; break;
      case 'h': std::fputs(kUsage, stdout); std::exit(0);
      default: fail("see --help");
    }
  }
  options.paths = {argv + optind, argv + argc};
  require(options.paths.size() == (options.load_only ? 1 : 3),
          "it wants a model and two folders; see --help");
  return options;
}

const char* numbered(const char* folder, const char* stem, size_t index, Arena& arena) {
  char* path = arena.array<char>(os::kMaxPath).data();
  std::snprintf(path, os::kMaxPath, "%s/%s_%zu.pb", folder, stem, index);
  return path;
}

// A value whose name the model does not know is bound by position.
opkiln_tensor read_input(const opkiln_session* session, const char* path, size_t position, Arena& arena) {
  MappedFile file;  // It stays mapped, as the value points into it.
  file.open(path);
  size_t count = 0;
  for (const auto list : {opkiln_inputs, opkiln_overridable_inputs}) {
    const opkiln_tensor* declared = list(session, &count);
    for (const opkiln_tensor& input : std::span(declared, count)) {
      if (name_in(file.bytes(), input) != input.name) continue;
      opkiln_tensor value = read_value(file.bytes(), input, arena);
      value.name = input.name;
      return value;
    }
  }
  const opkiln_tensor* declared = opkiln_inputs(session, &count);
  return read_value(file.bytes(), position < count ? declared[position] : opkiln_tensor{}, arena);
}

std::span<opkiln_tensor> read_inputs(const opkiln_session* session, const char* folder, Arena& arena) {
  List<opkiln_tensor> inputs;
  for (const char* path = nullptr; os::exists(path = numbered(folder, "input", inputs.size(), arena));) {
    Failure failure;
    if (!attempt(failure, [&] { inputs.push(arena, read_input(session, path, inputs.size(), arena)); })) {
      fail("%s: %s", path, failure.message);
    }
  }
  return inputs.span();
}

// `start` is the time at which the model began to load.
void run(opkiln_session* session, const Options& options, int64_t start, Arena& arena) {
  const std::span<opkiln_tensor> inputs = read_inputs(session, options.paths[1], arena);
  const auto compute = [&] {
    opkiln_error error;
    const opkiln_tensor* outputs = opkiln_run(session, inputs.data(), inputs.size(), &error);
    require(outputs != nullptr, error.message);
    return outputs;
  };
  if (options.profile) {
    require_extra<Extra::kProfiling>();
    compute();
    opkiln_start_profile(session);
  }
  for (int i = 1; i < options.repeat; ++i) compute();
  const opkiln_tensor* outputs = compute();
  const int64_t first_nanoseconds = os::nanoseconds() - start;

  size_t count = 0;
  opkiln_outputs(session, &count);
  os::make_folder(options.paths[2]);
  for (size_t i = 0; i < count; ++i)
    write_value_file(numbered(options.paths[2], "output", i, arena), outputs[i]);
  if (options.explains) {
    const char* plan = opkiln_explain(session);
    require(plan != nullptr, "this library cannot explain its plans");
    std::fputs(plan, stdout);
  }
  if (options.profile) print_profile(session, options.repeat, arena);
  if (options.measures)
    print_measures(
        first_nanoseconds, [&] { compute(); }, arena);
}

int run_command(int argc, char** argv) {
  os::decode_arguments(argc, argv);
  Arena arena;
  Failure failure;
  opkiln_session* session = nullptr;
  const bool done = attempt(failure, [&] {
    const Options options = parse(argc, argv);
    const int64_t start = os::nanoseconds();
    opkiln_error error;
    session = opkiln_open_mapped(options.paths[0], options.threads, &error);
    if (session == nullptr) fail("%s: %s", options.paths[0], error.message);
    if (!options.load_only) run(session, options, start, arena);
    if (!options.tries) return;
    std::puts("loaded");
    std::fflush(stdout);
    try_model(session, arena);
  });
  opkiln_close(session);
  if (!done) std::fprintf(stderr, "opkiln-run: %s\n", failure.message);
  return done ? 0 : 2;
}

}  // namespace
}  // namespace opkiln

OPKILN_ANY_CPU int main(int argc, char** argv) {
  opkiln_error error;
  if (opkiln::cpu_suffices(error.message)) return opkiln::run_command(argc, argv);
  std::fprintf(stderr, "opkiln-run: %s\n", error.message);
  return 2;
}
