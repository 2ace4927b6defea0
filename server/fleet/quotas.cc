#include "server/fleet/quotas.h"

#include "server/base/refusal.h"
#include "support/text.h"

namespace opkiln {

Footprint::Footprint(storage::Database& db, const storage::ProductRecord& product) : product_(product.name) {
  for (const storage::MemberRecord& member : list_members(db, product.id)) add(member.digest, member.size);
  for (const auto& [digest, size] : released_blobs(db, product.id)) add(digest, size);
  bytes_before_ = bytes_;
}

void Footprint::add(const std::string& digest, int64_t size) {
  File& file = files_.try_emplace(digest, File{size}).first->second;
  if (file.holders++ == 0) bytes_ += file.size;
}

void Footprint::remove(const std::string& digest) {
  File& file = files_.at(digest);
  if (--file.holders == 0) bytes_ -= file.size;
}

void Footprint::check(int64_t quota) const {
  if (bytes_ <= std::max(quota, bytes_before_)) return;
  refuse(Error::Kind::kExhausted,
         "{} would store {} bytes, and its quota is {}; it stores {} now, in members and releases", product_,
         with_commas(bytes_), with_commas(quota), with_commas(bytes_before_));
}

}  // namespace opkiln
