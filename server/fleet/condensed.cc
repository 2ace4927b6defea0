#include "server/fleet/condensed.h"

#include <array>

#include "server/fleet/names.h"
#include "server/fleet/stored_usage.h"

namespace opkiln {

Condensed::Condensed(Database& db, const std::vector<storage::ProductRecord>& products) {
  using ByMember = std::map<std::string, storage::Ids, std::less<>>;
  std::map<storage::Id, ByMember> signatures;  // By product.
  for (storage::FirstUse& use : first_uses(db, ids_of(products)))
    signatures[use.product][std::move(use.member)].push_back(use.signature);

  std::set<std::array<int, 3>> versions;
  for (const storage::ProductRecord& product : products) {
    ByMember& firsts = signatures[product.id];
    auto next = firsts.begin();
    for_each_member(db, product.id, [&](const storage::MemberBrief& member) {
      citations.add(product.name, member.name, member.shown_digest);
      const bool has_rows = next != firsts.end() && next->first == member.name;
      const bool has_new_versions =
          versions.insert({member.ir_version, member.onnx_opset, member.ml_opset}).second;
      if (!has_rows && !has_new_versions && member.is_plain) return;
      parts.push_back({product.name, std::string(member.name), std::string(member.shown_digest), member.model,
                       has_rows ? std::move(next++->second) : storage::Ids()});
    });
  }
}

MemberUsage Condensed::Part::load(Database& db) const {
  return {product, name, digest, usage_from(model_with_id(db, model), model_usage(db, model, signatures))};
}

std::vector<MemberUsage> Condensed::load(Database& db) const {
  std::vector<MemberUsage> members;
  members.reserve(parts.size());
  for (const Part& part : parts) members.push_back(part.load(db));
  return members;
}

}  // namespace opkiln
