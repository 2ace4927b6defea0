#include "server/libraries/kernel_list.h"

#include <algorithm>

#include "server/base/messages.h"
#include "support/text.h"

namespace opkiln {

KernelList list_kernels(const Selection& selection) {
  KernelList kernels;
  for (const KernelDescription& description : describe(selection)) {
    v1::Kernel& kernel = *kernels.Add();
    kernel.set_id(description.id);
    kernel.set_domain(description.domain);
    kernel.set_op(description.op);
    kernel.set_versions(description.versions);
    append(kernel.mutable_types(), description.types);
    append(kernel.mutable_features(), description.features);
  }
  return kernels;
}

std::vector<v1::DiffResponse::KernelChange> compare_kernels(const KernelList& before,
                                                            const KernelList& after) {
  std::map<std::string, v1::DiffResponse::KernelChange> pairs;
  for (const v1::Kernel& kernel : before) *pairs[kernel.id()].mutable_before() = kernel;
  for (const v1::Kernel& kernel : after) *pairs[kernel.id()].mutable_after() = kernel;
  std::vector<v1::DiffResponse::KernelChange> changes;
  for (const auto& [id, pair] : pairs) {
    if (pair.before().SerializeAsString() != pair.after().SerializeAsString()) changes.push_back(pair);
  }
  return changes;
}

std::vector<Growth> largest_first(std::vector<Growth> parts) {
  std::erase_if(parts, [](const Growth& part) { return part.bytes == 0; });
  std::ranges::stable_sort(parts, std::greater(), [](const Growth& part) { return std::abs(part.bytes); });
  return parts;
}

std::vector<Growth> growth(const v1::Library& before, const v1::Library& after) {
  std::vector<Growth> parts{{"runtime", int64_t{after.runtime_bytes()} - before.runtime_bytes()}};
  for (const auto& change : compare_kernels(before.kernels(), after.kernels())) {
    const v1::Kernel& kernel = change.has_after() ? change.after() : change.before();
    const std::string name = qualified_name(kernel.domain(), kernel.op());
    parts.push_back({kernel.types().empty() ? name : name + " (" + join(kernel.types(), "; ") + ")",
                     int64_t{change.after().bytes()} - change.before().bytes()});
  }
  return largest_first(std::move(parts));
}

}  // namespace opkiln
