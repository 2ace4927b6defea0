// The preview of another version of ONNX Runtime.
#include <algorithm>

#include "client/command/output.h"

namespace opkiln::command {
namespace {

using Held = v1::UpgradeResponse::Held;

std::vector<std::string> facts_of(const Held& held) {
  std::vector<std::string> facts;
  for (const uint32_t version : held.versions()) facts.push_back(fmt::format("version {}", version));
  for (const std::string& type : held.types()) facts.push_back(type == "*" ? "all types" : type);
  return facts;
}

std::string only_in(const Held& one, const Held& other) {
  std::vector<std::string> facts = facts_of(one);
  for (const std::string& shared : facts_of(other)) std::erase(facts, shared);
  return join(facts, ", ");
}

void print_unloadable(const v1::UpgradeResponse& response) {
  Table table({"MEMBER", "NOT LOADED BY", "OLDEST THAT CAN", "REASON"});
  for (const v1::UpgradeResponse::Unloadable& entry : response.unloadable()) {
    table.add({entry.product() + '/' + entry.member(), entry.ort_version(),
               entry.oldest_version().empty() ? "none" : entry.oldest_version(),
               join(entry.reasons(), "; ")});
  }
  if (response.unloadable().empty()) fmt::print("Both load every member.\n");
  table.print();
}

void print_kernels(const v1::UpgradeResponse& response) {
  Table table({"OPERATOR", "CHANGE", "COMES", "GOES"});
  for (const v1::UpgradeResponse::KernelChange& kernel : response.kernels()) {
    const Held &before = kernel.before(), &after = kernel.after();
    const char* change = before.versions().empty() ? "add" : after.versions().empty() ? "remove" : "change";
    table.add({operator_name(kernel.domain(), kernel.op()), change, only_in(after, before),
               only_in(before, after)});
  }
  if (response.kernels().empty()) fmt::print("Their builds have the same kernels and types.\n");
  table.print();
}

}  // namespace

int upgrade(Client& client, const Arguments& arguments) {
  v1::UpgradeRequest request;
  assign(request.mutable_products(), arguments.products);
  request.set_before(arguments.from_version);
  request.set_after(arguments.ort_version);
  request.set_ort_optimization(export_options(arguments).ort_optimization());
  const v1::UpgradeResponse response = client.preview_upgrade(request);
  warn(response.warnings());
  if (!printed_json(arguments, response)) {
    fmt::print("From ONNX Runtime {} to {}\n\n", response.before(), response.after());
    print_unloadable(response);
    fmt::print("\n");
    print_kernels(response);
  }
  const auto is_of_new = [&](const auto& entry) { return entry.ort_version() == response.after(); };
  return std::ranges::any_of(response.unloadable(), is_of_new) ? 1 : 0;
}

}  // namespace opkiln::command
