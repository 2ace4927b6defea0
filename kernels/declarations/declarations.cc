#include "declarations/declarations.h"

namespace opkiln {

#define OPKILN_KERNEL_FILE(id, source) extern const Declaration id##Declaration;
#include "kernel_files.inc"
#undef OPKILN_KERNEL_FILE

namespace {

std::string text_of(const Declaration& kernel) {
  std::string text(kernel.write_text(nullptr), ' ');
  kernel.write_text(text.data());
  return text;
}

}  // namespace

const std::map<std::string, DeclaredKernel>& declared_kernels() {
  static const std::map<std::string, DeclaredKernel> kernels = {
#define OPKILN_KERNEL_FILE(id, source) {#id, {id##Declaration, source, text_of(id##Declaration)}},
#include "kernel_files.inc"
  };
  return kernels;
}

const std::vector<DeclaredOptimization>& declared_optimizations() {
  static const std::vector<DeclaredOptimization> all = {
#define OPKILN_OPTIMIZATION_FILE(name, folder, use, title, needs) \
  {#name, #folder "/" #name ".cc", "OPKILN_" #use, title, needs},
#include "optimization_files.inc"
  };
  return all;
}

std::string kernel_id(std::string_view domain, std::string_view op) {
  for (const Domain& known : kDomains) {
    std::string id = std::string(known.prefix).append(op);
    if (domain == known.name && &domain_of(id) == &known) return id;
  }
  return "";
}

const DeclaredKernel* kernel_for(std::string_view domain, std::string_view op) {
  const auto kernel = declared_kernels().find(kernel_id(domain, op));
  return kernel != declared_kernels().end() ? &kernel->second : nullptr;
}

}  // namespace opkiln
