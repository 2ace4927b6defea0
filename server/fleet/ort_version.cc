#include "server/fleet/ort_version.h"

#include "server/base/refusal.h"
#include "server/ort/loading.h"

namespace opkiln {

OrtVersion::OrtVersion(std::string_view requested, std::span<const storage::ProductRecord> products) {
  for (const storage::ProductRecord& product : requested.empty() ? products : products.first(0)) {
    const ort::Runtime &first = runtime_of(products[0]), &own = runtime_of(product);
    if (&own != &first) {
      refuse(Error::Kind::kPrecondition,
             "{} uses ONNX Runtime {} and {} uses {}; choose one for all with --ort-version",
             products[0].name, first.version(), product.name, own.version());
    }
    if (!product.ort_version.empty()) requested = product.ort_version;
  }
  is_pinned = !requested.empty();
  if (is_pinned) runtime = &ort::Runtime::named(requested, warnings);
}

const ort::Runtime& runtime_of(const storage::ProductRecord& product) {
  return *OrtVersion(product.ort_version).runtime;
}

ort::Architectures architectures_of(std::span<const storage::ProductRecord> products) {
  ort::Architectures named;
  for (const storage::ProductRecord& product : products)
    named |= ort::parse_architectures({&product.architectures, 1});
  return named.empty() ? ort::kAllArchitectures : named;
}

std::vector<std::string> loading_warnings(const storage::ProductRecord& product, const MemberUsage& member) {
  const ort::Runtime& runtime = runtime_of(product);
  const ort::Architectures architectures = architectures_of({&product, 1});
  if (!product.ort_version.empty()) {
    if (const auto refused = ort::unloadable(runtime, architectures, {&member, 1}); !refused.empty())
      return {refused[0].describe() + "; the product's config is refused while it is a member"};
  }
  std::vector<std::string> warnings = ort::loading_warnings(runtime, architectures, member.usage);
  for (std::string& warning : warnings) warning.insert(0, member.name + ": ");
  return warnings;
}

}  // namespace opkiln
