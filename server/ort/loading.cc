#include "server/ort/loading.h"

#include <algorithm>

#include "server/base/error.h"
#include "server/ort/derivation.h"
#include "server/ort/node_form.h"
#include "server/usage/text.h"

namespace opkiln::ort {
namespace {

constexpr size_t kMostReasons = 3;

std::vector<Obstacle> obstacles_of_version(const Runtime& runtime, Architectures architectures,
                                           const Usage& usage) {
  std::vector<Obstacle> found = obstacles(runtime, architectures, usage);
  std::erase_if(found, [&](const Obstacle& obstacle) {
    return obstacle.nodes != nullptr && !obstacle.is_of_form &&
           std::ranges::all_of(Runtime::all(), [&](const Runtime& other) {
             return cpus_that_run(other, usage.format, *obstacle.nodes).empty();
           });
  });
  return found;
}

// What is wrong with a row's nodes as they are written, whatever their types.
std::optional<std::string> fault_of(const Runtime& runtime, MemberFormat format, const UsageRow& row) {
  if (row.pattern == Pattern::kUnusual) return fault_of_form(runtime, row);
  if (format != MemberFormat::kOnnx || row.origin != Origin::kNode || row.domain != model::kOnnxDomain)
    return std::nullopt;
  const std::span<const Schema> schemas = schemas_of(row.domain, row.op);
  if (schemas.empty() || row.version >= schemas[0].since_version) return std::nullopt;
  return concat("the operator exists only from opset ", schemas[0].since_version, " on");
}

}  // namespace

std::vector<Obstacle> obstacles(const Runtime& runtime, Architectures architectures, const Usage& usage) {
  std::vector<Obstacle> found;
  const auto limit = [&](std::string_view what, int newest, int wanted) {
    if (wanted > newest)
      found.push_back({nullptr, concat("ONNX Runtime ", runtime.version(), " loads ", what, " up to ", newest,
                                       ", not ", wanted)});
  };
  for (const auto& [domain, opset] : usage.opsets) {
    limit(domain == model::kOnnxDomain ? "opsets" : "opsets of " + domain,
          runtime.newest_opset(domain).value_or(opset), opset);
  }
  limit("IR versions", runtime.newest_ir_version(), usage.ir_version);
  for (const UsageRow& row : usage.rows) {
    // The file's opset has been named, and is the cause.
    if (usage.format == MemberFormat::kOnnx && row.opset > runtime.newest_opset(model::kOnnxDomain)) continue;
    if (const auto fault = fault_of(runtime, usage.format, row)) {
      found.push_back(
          {&row, concat("ONNX Runtime ", runtime.version(), " refuses ", describe_node(row), ": ", *fault),
           true});
    }
    if (row.origin != Origin::kNode) continue;
    const Cpus able = cpus_that_run(runtime, usage.format, row);
    if (!(able & cpus_of(architectures)).empty() || find_schema(row.domain, row.op, row.version) == nullptr)
      continue;
    found.push_back(
        {&row, concat(describe_node(row), " has no CPU kernel in ONNX Runtime ", runtime.version(),
                      able.empty() ? "" : " on " + joined(names_of(architectures)))});
  }
  return found;
}

std::string Unloadable::describe() const {
  return concat(product, product.empty() ? "" : "/", member, ": ", join(reasons, "; "), "; ",
                oldest != nullptr ? concat("the oldest version that can load it is ", oldest->version())
                                  : "no known version can load it");
}

std::vector<Unloadable> unloadable(const Runtime& runtime, Architectures architectures,
                                   std::span<const MemberUsage> members) {
  std::vector<Unloadable> found;
  for (const MemberUsage& member : members) {
    const std::vector<Obstacle> in_the_way = obstacles_of_version(runtime, architectures, member.usage);
    if (in_the_way.empty()) continue;
    Unloadable& entry = found.emplace_back(Unloadable{member.product, member.name});
    for (const Obstacle& obstacle : std::span(in_the_way).first(std::min(in_the_way.size(), kMostReasons)))
      entry.reasons.push_back(obstacle.reason);
    const auto loads = [&](const Runtime& other) {
      return obstacles_of_version(other, architectures, member.usage).empty();
    };
    if (const auto oldest = std::ranges::find_if(Runtime::all(), loads); oldest != Runtime::all().end())
      entry.oldest = &*oldest;
  }
  return found;
}

void refuse_unloadable(const Runtime& runtime, Architectures architectures,
                       std::span<const MemberUsage> members) {
  constexpr size_t kMostNamed = 20;
  const std::vector<Unloadable> refused = unloadable(runtime, architectures, members);
  if (refused.empty()) return;
  std::string text = concat("ONNX Runtime ", runtime.version(), " cannot load ",
                            counted(std::ssize(refused), "member"), ":");
  for (const Unloadable& member : std::span(refused).first(std::min(refused.size(), kMostNamed)))
    text += "\n  " + member.describe();
  if (refused.size() > kMostNamed)
    text += concat("\n  and ", refused.size() - kMostNamed, " more, which `opkiln upgrade` lists");
  throw Error(Error::Kind::kPrecondition, text);
}

std::optional<std::string> cpu_warning(const Runtime& runtime, Architectures architectures,
                                       const Usage& usage) {
  // The analysis itself warns of the nodes that are tied to x86-64.
  if (!architectures.contains(Architecture::kArm)) return std::nullopt;
  std::optional<std::string> warning;
  for (const UsageRow& row : usage.rows) {
    if (row.origin != Origin::kNode) continue;
    const Cpus able = cpus_that_run(runtime, usage.format, row);
    if (able.empty() || able.contains(Cpu::kX86) || able.contains(cpus_of(architectures))) continue;
    warning = concat("ONNX Runtime ", runtime.version(), " runs ", describe_node(row), " only on aarch64");
    if (!able.contains(Cpu::kArm)) return *warning + " CPUs with float16 arithmetic";
  }
  return warning;
}

std::vector<std::string> loading_warnings(const Runtime& runtime, Architectures architectures,
                                          const Usage& usage) {
  std::vector<std::string> warnings;
  if (auto warning = cpu_warning(runtime, architectures, usage)) warnings.push_back(std::move(*warning));
  for (Obstacle& obstacle : obstacles(runtime, architectures, usage)) {
    if (room_for_warning(warnings)) warnings.push_back(std::move(obstacle.reason));
  }
  return warnings;
}

}  // namespace opkiln::ort
