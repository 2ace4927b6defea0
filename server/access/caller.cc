#include "server/access/caller.h"

#include <algorithm>

#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {

Rights rights_named(std::string_view name) {
  const auto* found = std::ranges::find(kRightsNames, name);
  if (found == std::end(kRightsNames))
    refuse(Error::Kind::kInvalid, "the rights '{}' are not read, write or admin", excerpt(name));
  return static_cast<Rights>(found - kRightsNames);
}

bool Caller::sees(std::string_view product) const {
  return sees_fleet() || std::find(products().begin(), products().end(), product) != products().end();
}

void Caller::check_present() const {
  if (gone_()) refuse(Error::Kind::kCancelled, "the caller has gone");
}

void Caller::require(Rights needed, std::string_view action) const {
  if (grant_.rights >= needed) return;
  refuse(Error::Kind::kForbidden, "{} needs {} rights, and the token '{}' has {} rights", action,
         kRightsNames[static_cast<int>(needed)], name(), kRightsNames[static_cast<int>(grant_.rights)]);
}

void Caller::require_product(std::string_view product) const {
  if (sees(product)) return;
  refuse(Error::Kind::kForbidden, "the token '{}' is for {}, not for {}", name(), join(products(), ", "),
         excerpt(product));
}

void Caller::require_fleet(std::string_view action) const {
  if (sees_fleet()) return;
  refuse(Error::Kind::kForbidden, "{} needs a token for all products, and '{}' is for {}", action, name(),
         join(products(), ", "));
}

}  // namespace opkiln
