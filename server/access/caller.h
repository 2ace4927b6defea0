// Who is asking. Fleet and BuildQueue check the caller of the thread that they run on, so no transport and no
// helper function can forget to pass one along: without one, they refuse.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opkiln {

// Each includes those before it. The numbers are stored.
enum class Rights : uint8_t { kRead = 0, kWrite = 1, kAdmin = 2 };

inline constexpr const char* kRightsNames[] = {"read", "write", "admin"};

struct Caller {
  std::string name;  // The token's; empty on a server without tokens.
  Rights rights = Rights::kRead;
  std::vector<std::string> products;  // None means the fleet.

  static Caller unrestricted() { return {.rights = Rights::kAdmin}; }

  bool sees_fleet() const { return products.empty(); }
  bool sees(std::string_view product) const;

  // These throw Error (kForbidden). `action` is a phrase such as "listing builds".
  void require(Rights needed, std::string_view action) const;
  void require_product(std::string_view product) const;
  void require_fleet(std::string_view action) const;
};

// While it lives, the thread acts for this caller.
class ActingAs {
 public:
  explicit ActingAs(Caller caller);
  ActingAs(const ActingAs&) = delete;
  ~ActingAs();

 private:
  const Caller caller_;
  const Caller* const outer_;
};

// Throws Error (kInternal) on a thread that acts for nobody.
const Caller& caller();

}  // namespace opkiln
