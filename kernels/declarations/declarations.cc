#include "declarations/declarations.h"

namespace opkiln {

#define OPKILN_KERNEL_FILE(id, source) extern const Declaration id##Declaration;
#include "kernel_files.inc"
#undef OPKILN_KERNEL_FILE

const std::map<std::string, DeclaredKernel>& declared_kernels() {
  static const std::map<std::string, DeclaredKernel> kernels = {
#define OPKILN_KERNEL_FILE(id, source) {#id, {id##Declaration, source}},
#include "kernel_files.inc"
  };
  return kernels;
}

std::string kernel_id(std::string_view domain, std::string_view op) {
  if (domain == model::kMicrosoftDomain) return std::string(kMicrosoftPrefix).append(op);
  return domain == model::kOnnxDomain && !op.starts_with(kMicrosoftPrefix) ? std::string(op) : "";
}

FeatureSet features_of(const model::Node& node) {
  const auto kernel = declared_kernels().find(kernel_id(node.domain, node.op));
  const Classifier classify =
      kernel != declared_kernels().end() ? kernel->second.declaration.classify : nullptr;
  return classify != nullptr ? classify(model::Attributes(node)) : FeatureSet();
}

}  // namespace opkiln
