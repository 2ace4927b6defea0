#include "server/access/caller.h"

#include <algorithm>
#include <utility>

#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {
namespace {

thread_local const Caller* current = nullptr;

}  // namespace

bool Caller::sees(std::string_view product) const {
  return sees_fleet() || std::find(products.begin(), products.end(), product) != products.end();
}

void Caller::require(Rights needed, std::string_view action) const {
  if (rights >= needed) return;
  refuse(Error::Kind::kForbidden, "{} needs {} rights, and the token '{}' has {} rights", action,
         kRightsNames[static_cast<int>(needed)], name, kRightsNames[static_cast<int>(rights)]);
}

void Caller::require_product(std::string_view product) const {
  if (sees(product)) return;
  refuse(Error::Kind::kForbidden, "the token '{}' is for {}, not for {}", name, join(products, ", "),
         printable(product));
}

void Caller::require_fleet(std::string_view action) const {
  if (sees_fleet()) return;
  refuse(Error::Kind::kForbidden, "{} needs a token for all products, and '{}' is for {}", action, name,
         join(products, ", "));
}

ActingAs::ActingAs(Caller caller) : caller_(std::move(caller)), outer_(std::exchange(current, &caller_)) {}

ActingAs::~ActingAs() { current = outer_; }

const Caller& caller() {
  if (!current) refuse(Error::Kind::kInternal, "the thread acts for no caller");
  return *current;
}

}  // namespace opkiln
