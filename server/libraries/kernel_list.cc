#include "server/libraries/kernel_list.h"

#include "server/base/messages.h"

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

}  // namespace opkiln
