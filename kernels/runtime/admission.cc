#include "runtime/admission.h"

#include "base/failure.h"
#include "types/dispatch.h"

namespace opkiln {

void fail_at(const model::Node& node, const char* cause) {
  fail("node '%.160s' (%.60s): %s", node.name.data(), node.op.data(), cause);
}

const Kernel& admit(const model::Node& node) {
  const Kernel* kernel = find_kernel(node.domain, node.op);
  Failure failure;
  const bool admitted = attempt(failure, [&] {
    if (kernel == nullptr || node.version < kernel->record->first_version ||
        node.version > kernel->record->last_version) {
      fail("this library has no kernel for this operator of %s, opset %d", node.domain.data(), node.version);
    }
    if (kernel->classify == nullptr) return;
    for (Feature feature : kernel->classify(model::Attributes(node)) - kernel->record->features) {
      fail("this library was built without the feature '%s'", name_of(feature));
    }
  });
  if (!admitted) fail_at(node, failure.message);
  return *kernel;
}

void admit_types(const KernelRecord& record, const Combination& types) {
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    if (types[i] != kUndefined && !record.types[i].contains(types[i])) fail_excluded(types[i]);
  }
  const auto* listed = reinterpret_cast<const Combination*>(&record + 1);
  for (const Combination& combination : std::span(listed, record.combination_count)) {
    if (serves(combination, types)) return;
  }
  if (record.combination_count == 0) return;
  fail("this library has no kernel for type %s with %s", name_of(types[0]), name_of(types[1]));
}

}  // namespace opkiln
