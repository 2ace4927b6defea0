// The preview of another version of ONNX Runtime.
#include "server/ort/upgrade.h"

#include "server/base/messages.h"
#include "server/fleet/condensed.h"
#include "server/fleet/export_source.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/stored_usage.h"
#include "server/ort/loading.h"
#include "storage/store.h"

namespace opkiln {
namespace {

const ort::Runtime& oldest_in_use(const std::vector<storage::ProductRecord>& products) {
  const ort::Runtime* oldest = nullptr;
  for (const storage::ProductRecord& product : products) {
    // They lie in one array, in order.
    if (const ort::Runtime* own = &runtime_of(product); oldest == nullptr || own < oldest) oldest = own;
  }
  return oldest != nullptr ? *oldest : ort::Runtime::standard();
}

void list_unloadable(const ort::Runtime& runtime, ort::Architectures architectures,
                     const std::vector<MemberUsage>& members, v1::UpgradeResponse& response) {
  for (const ort::Unloadable& found : ort::unloadable(runtime, architectures, members)) {
    v1::UpgradeResponse::Unloadable& entry = *response.add_unloadable();
    entry.set_product(found.product);
    entry.set_member(found.member);
    entry.set_ort_version(std::string(runtime.version()));
    append(entry.mutable_reasons(), found.reasons);
    if (found.oldest != nullptr) entry.set_oldest_version(std::string(found.oldest->version()));
  }
}

void describe(const ort::KernelChange::Side& side, v1::UpgradeResponse::Held& held) {
  append(held.mutable_versions(), side.versions);
  append(held.mutable_types(), side.types);
}

}  // namespace

v1::UpgradeResponse Fleet::preview_upgrade(const Caller& caller, const v1::UpgradeRequest& request) {
  std::vector<std::string> warnings;
  const auto named_or = [&](const std::string& text, const ort::Runtime* usual) {
    return text.empty() ? usual : &ort::Runtime::named(text, warnings);
  };
  const ort::Runtime& after = *named_or(request.after(), &ort::Runtime::all().back());
  const ort::Runtime* before = nullptr;
  ort::Architectures architectures;
  catch_up(caller, strings(request.products()));
  std::vector<MemberUsage> condensed, whole;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const auto products = products_named(db, caller, strings(request.products()));
    before = named_or(request.before(), &oldest_in_use(products));
    architectures = architectures_of(products);
    condensed = load_condensed(db, products);
    if (!ort::unloadable(*before, architectures, condensed).empty() ||
        !ort::unloadable(after, architectures, condensed).empty())
      whole = load_members(db, products);
  });

  v1::UpgradeResponse response;
  response.set_before(std::string(before->version()));
  response.set_after(std::string(after.version()));
  list_unloadable(after, architectures, whole, response);
  if (before != &after) list_unloadable(*before, architectures, whole, response);
  const ort::Optimization level = parse_optimization(request.ort_optimization());
  for (const ort::KernelChange& change :
       ort::compare_runtimes(condensed, *before, after, level, architectures)) {
    v1::UpgradeResponse::KernelChange& kernel = *response.add_kernels();
    kernel.set_domain(change.domain);
    kernel.set_op(change.op);
    describe(change.before, *kernel.mutable_before());
    describe(change.after, *kernel.mutable_after());
  }
  for (const ort::Runtime& runtime : ort::Runtime::all())
    response.add_known_versions(std::string(runtime.version()));
  append(response.mutable_warnings(), warnings);
  return response;
}

}  // namespace opkiln
