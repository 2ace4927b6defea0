#include "server/fleet/quotas.h"

#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {

void check_quota(const std::string& product, const storage::Footprint& stored, std::optional<int64_t> quota) {
  if (!quota || stored.bytes() <= std::max(*quota, stored.bytes_before())) return;
  refuse(Error::Kind::kNoRoom,
         "{} would store {} bytes, and its quota is {}; it stores {} now, in members and releases", product,
         with_commas(stored.bytes()), with_commas(*quota), with_commas(stored.bytes_before()));
}

}  // namespace opkiln
