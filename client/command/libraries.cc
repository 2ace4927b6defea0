// Builds, and what is in them.
#include <algorithm>

#include "client/command/output.h"

namespace opkiln::command {
namespace {

// Such as "13+; input 0: float; grouped".
std::string contents_of(const v1::Kernel& kernel) {
  std::vector<std::string> parts{"opset " + kernel.versions()};
  parts.insert(parts.end(), kernel.types().begin(), kernel.types().end());
  if (!kernel.features().empty()) parts.push_back(join(kernel.features(), ", "));
  return join(parts, "; ");
}

// Throws unless the build succeeds.
v1::Build wait_for(Client& client, const std::string& key) {
  StatusLine status;
  v1::Build ended = client.watch_build(key, status.building());
  if (ended.state() == v1::Build::STATE_SUCCEEDED) return ended;
  if (ended.state() != v1::Build::STATE_FAILED) {
    throw std::runtime_error(fmt::format("build {} is {}", short_digest(ended.key()), state_name(ended)));
  }
  throw std::runtime_error(fmt::format("build {} failed:\n{}", short_digest(ended.key()), ended.log()));
}

int report(const v1::Build& build, const Arguments& arguments) {
  if (!printed_json(arguments, build)) fmt::print("{} {}\n{}", build.key(), state_name(build), build.log());
  return 0;
}

void print_owners(const v1::Library& library) {
  std::vector<v1::Kernel> kernels(library.kernels().begin(), library.kernels().end());
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& a, const auto& b) { return a.bytes() > b.bytes(); });
  std::vector<v1::Library::Part> parts(library.runtime_parts().begin(), library.runtime_parts().end());
  std::ranges::stable_sort(parts, std::greater(), &v1::Library::Part::bytes);
  int64_t fast_bytes = 0;
  for (const v1::Library::Part& part : parts) fast_bytes += part.is_fast_path() ? part.bytes() : 0;
  const auto share = [&](uint32_t bytes) { return fmt::format("{:.1f}%", 100.0 * bytes / library.bytes()); };
  Table table({"PART", ">BYTES", ">SHARE", "HOLDS"});
  const auto add_parts = [&](const char* name, bool are_fast_paths, int64_t bytes, const char* what) {
    if (bytes > 0) table.add({name, with_commas(bytes), share(bytes), what});
    for (const v1::Library::Part& part : parts) {
      if (part.is_fast_path() == are_fast_paths)
        table.add({"  " + part.title(), with_commas(part.bytes()), share(part.bytes()), ""});
    }
  };
  add_parts("runtime", false, library.runtime_bytes() - fast_bytes, "all that kernels share");
  add_parts("fast paths", true, fast_bytes, "what --optimize size leaves out first");
  for (const v1::Kernel& kernel : kernels) {
    table.add({operator_name(kernel.domain(), kernel.op()), with_commas(kernel.bytes()),
               share(kernel.bytes()), contents_of(kernel)});
  }
  table.add({"padding", with_commas(library.padding_bytes()), share(library.padding_bytes()),
             "headers, and alignment to pages"});
  table.print();
}

void print_savings(const v1::SizeResponse& response) {
  if (response.savings().empty()) return;
  Table table({"WITHOUT", ">SAVES", ">OF THE FILE", "FROM"});
  std::string wins;
  for (const v1::SizeResponse::Saving& saving : response.savings()) {
    table.add({saving.member(), with_commas(saving.bytes()), with_commas(saving.file_bytes()),
               join(saving.kernels(), ", ")});
    if (saving.only_user_of().empty() || saving.kernels().empty()) continue;
    wins += fmt::format("\n{} is the only user of {}.", saving.member(), join(saving.only_user_of(), ", "));
  }
  fmt::print("\n");
  table.print();
  if (!wins.empty()) fmt::print("{}\n", printable_lines(wins));
}

}  // namespace

int build(Client& client, const Arguments& arguments) {
  v1::DownloadRequest request;
  v1::BuildRequest& wanted = arguments.source ? *request.mutable_source() : *request.mutable_build();
  arguments.all_kernels ? wanted.set_all_kernels(true) : wanted.set_product(arguments.product);
  wanted.set_target(arguments.target);
  assign(wanted.mutable_global_types(), arguments.global_types);
  if (arguments.api == "onnxruntime") wanted.set_api(v1::BuildRequest::API_ONNXRUNTIME);
  wanted.set_drop_in_version(arguments.ort_version);
  wanted.set_optimize(optimize(arguments));
  request.set_verify(arguments.verify);
  request.set_with_symbols(arguments.symbols);

  if (!arguments.source) {
    const v1::Build started = client.start_build(wanted);
    if (arguments.no_wait) return report(started, arguments);
    if (started.state() != v1::Build::STATE_SUCCEEDED) wait_for(client, started.key());
  }
  unpack_bundle(client.download(request), arguments);
  return 0;
}

int list_builds(Client& client, const Arguments& arguments) {
  v1::ListBuildsRequest request;
  request.set_limit(arguments.limit);
  const v1::ListBuildsResponse response = client.list_builds(request);
  if (printed_json(arguments, response)) return 0;
  Table table({"KEY", "TARGET", "REQUESTED", "STATE", "STEPS"});
  for (const v1::Build& build : response.builds()) {
    table.add({short_digest(build.key()), build.target(), utc_time(build.requested()), state_name(build),
               build.steps() ? fmt::format("{} of {}", build.steps_done(), build.steps()) : ""});
  }
  table.print("There is no build.");
  return 0;
}

int watch_build(Client& client, const Arguments& arguments) {
  return report(wait_for(client, arguments.operands.front()), arguments);
}

int cancel_build(Client& client, const Arguments& arguments) {
  return report(client.cancel_build(arguments.operands.front()), arguments);
}

int kernels(Client& client, const Arguments& arguments) {
  const v1::ListKernelsResponse response = client.list_kernels();
  if (printed_json(arguments, response)) return 0;
  Table table({"OPERATOR", "HOLDS"});
  for (const v1::Kernel& kernel : response.kernels())
    table.add({operator_name(kernel.domain(), kernel.op()), contents_of(kernel)});
  table.print();
  fmt::print("\nTargets: {}\n", join(response.targets(), ", "));
  return 0;
}

int targets(Client& client, const Arguments& arguments) {
  const v1::ListTargetsResponse response = client.list_targets();
  if (printed_json(arguments, response)) return 0;
  Table table({"TARGET", "USABLE", "COMPILER"});
  std::string problems;
  for (const v1::ListTargetsResponse::Target& target : response.targets()) {
    table.add({target.name() + (target.is_default() ? " (default)" : ""), target.usable() ? "yes" : "no",
               target.usable() ? target.toolchain(0) : ""});
    if (!target.usable()) problems += "\n" + target.problem();
  }
  table.print();
  if (!problems.empty()) fmt::print("{}\n", problems);
  return 0;
}

int size(Client& client, const Arguments& arguments) {
  v1::SizeRequest request;
  arguments.release.empty() ? request.set_product(arguments.product) : request.set_release(arguments.release);
  request.set_target(arguments.target);
  request.set_skip_savings(arguments.quick);
  request.set_optimize(optimize(arguments));
  StatusLine status("building and weighing");
  const v1::SizeResponse response = client.size(request);
  status.show("");
  if (printed_json(arguments, response)) return 0;

  const auto weight = [](uint64_t bytes, uint64_t budget) {
    return counted(bytes, "byte") + (budget != 0 ? ", with a budget of " + with_commas(budget) : "");
  };
  const v1::Library& library = response.library();
  if (library.drop_in_bytes() != 0)
    fmt::print("The drop-in for {}: {}\n", library.target(),
               weight(library.drop_in_bytes(), response.drop_in_budget()));
  fmt::print("{} for {}: {}\n", library.file(), library.target(), weight(library.bytes(), response.budget()));
  fmt::print("The models: {}\n\n", weight(response.models_bytes(), response.models_budget()));
  print_owners(response.library());
  print_savings(response);
  return 0;
}

int diff(Client& client, const Arguments& arguments) {
  v1::DiffRequest request;
  request.set_before(arguments.operands.at(0));
  request.set_after(arguments.operands.at(1));
  request.set_target(arguments.target);
  request.set_skip_bytes(arguments.quick);
  StatusLine status("building and comparing");
  const v1::DiffResponse response = client.diff(request);
  status.show("");
  warn(response.warnings());
  if (printed_json(arguments, response)) return 0;

  for (const v1::Change::Item& item : response.members())
    fmt::print("{} {}\n", item.action(), printable(item.subject()));
  if (!response.members().empty()) fmt::print("\n");
  Table table({"OPERATOR", ">BYTES", "HOLDS"});
  for (const v1::DiffResponse::KernelChange& change : response.kernels()) {
    const v1::Kernel &before = change.before(), &after = change.after(),
                     &either = change.has_after() ? after : before;
    std::vector<std::string> cells{operator_name(either.domain(), either.op()), "", ""};
    if (response.bytes_after()) cells[1] = signed_bytes(int64_t{after.bytes()} - before.bytes());
    const auto add_line = [&](const char* sign, const v1::Kernel& kernel) {
      cells[2] = sign + contents_of(kernel);
      table.add(std::exchange(cells, {"", "", ""}));
    };
    const bool holds_the_same = contents_of(before) == contents_of(after);
    if (change.has_before() && !holds_the_same) add_line("- ", before);
    if (change.has_after()) add_line(holds_the_same ? "  " : "+ ", after);
  }
  table.print();
  if (response.kernels().empty()) fmt::print("The kernels are the same.\n");
  if (response.bytes_after())
    fmt::print("\nThe library: {}\n", change_of_bytes(response.bytes_before(), response.bytes_after()));
  if (response.models_bytes_before() != response.models_bytes_after())
    fmt::print("The models: {}\n",
               change_of_bytes(response.models_bytes_before(), response.models_bytes_after()));
  return 0;
}

}  // namespace opkiln::command
