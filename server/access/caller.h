// Who is asking, and what they may do. Only Access makes a Caller, and only a Caller makes a permit, so code
// that is handed either cannot have been reached without the check.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/abandoned.h"

namespace opkiln {

// Each includes those before it. The numbers are stored.
enum class Rights : uint8_t { kRead = 0, kWrite = 1, kAdmin = 2 };

inline constexpr const char* kRightsNames[] = {"read", "write", "admin"};
// Throws Error (kInvalid).
Rights rights_named(std::string_view name);

// What a token stands for.
struct Grant {
  std::string name;  // Empty on a server without tokens.
  Rights rights = Rights::kRead;
  std::vector<std::string> products;  // None means the fleet.
  std::string identity;               // Who was verified to hold it, for the history.
};

// Proof that the caller has these rights to one product, which need not exist.
template <Rights kRights>
class ProductPermit {
 public:
  template <Rights kMore>
  requires(kMore > kRights) ProductPermit(const ProductPermit<kMore>& more)
      : product_(more.product()), identity_(more.identity()) {}

  const std::string& product() const { return product_; }
  const std::string& identity() const { return identity_; }

 private:
  friend class Caller;
  ProductPermit(std::string product, std::string identity)
      : product_(std::move(product)), identity_(std::move(identity)) {}

  std::string product_, identity_;
};

using ReadPermit = ProductPermit<Rights::kRead>;
using WritePermit = ProductPermit<Rights::kWrite>;

// Proof that the caller has these rights to all products.
template <Rights kRights>
class FleetPermit {
  friend class Caller;
  explicit FleetPermit() = default;
};

// The one who makes a call, for as long as the call lasts.
class Caller {
 public:
  const std::string& name() const { return grant_.name; }
  const std::vector<std::string>& products() const { return grant_.products; }
  bool sees_fleet() const { return grant_.products.empty(); }
  bool sees(std::string_view product) const;

  // These throw Error (kForbidden), alike whether or not the product exists. `action` is a phrase such as
  // "listing builds".
  ReadPermit may_read(const std::string& product) const { return may<Rights::kRead>(product, "reading"); }

  template <Rights kRights>
  ProductPermit<kRights> may(const std::string& product, std::string_view action) const {
    require(kRights, action);
    require_product(product);
    return ProductPermit<kRights>(product, grant_.identity);
  }

  template <Rights kRights>
  FleetPermit<kRights> may_in_fleet(std::string_view action) const {
    require(kRights, action);
    require_fleet(action);
    return FleetPermit<kRights>();
  }

  const Abandoned& gone() const { return gone_; }
  // Tells the caller what a long call is doing, if they listen.
  using Listener = std::function<void(const std::string&)>;
  void report(const std::string& progress) const {
    if (listener_) listener_(progress);
  }
  Caller listening(Listener listener) const {
    Caller same = *this;
    same.listener_ = std::move(listener);
    return same;
  }

  // Throws Error (kCancelled) if nobody waits for the answer any more.
  void check_present() const;

 private:
  friend class Access;
  Caller(Grant grant, Abandoned gone) : grant_(std::move(grant)), gone_(std::move(gone)) {}

  void require(Rights needed, std::string_view action) const;
  void require_product(std::string_view product) const;
  void require_fleet(std::string_view action) const;

  Grant grant_;
  Abandoned gone_;
  Listener listener_;
};

}  // namespace opkiln
