#include "base/pages.h"

#include <algorithm>

#include "base/failure.h"
#include "base/poison.h"
#include "os/os.h"

namespace opkiln {
namespace {

size_t rounded_up(size_t bytes, size_t unit) { return (bytes + unit - 1) & ~(unit - 1); }

}  // namespace

void Meter::take(size_t bytes) {
  has_refused = used > limit || bytes > limit - used;
  if (has_refused) fail("out of memory for %zu bytes, within a limit of %zu", bytes, limit);
  if (may_take != nullptr && !(*may_take)(bytes)) fail("out of memory for %zu bytes", bytes);
  peak = std::max(peak, used += bytes);
}

void Reservation::reserve(size_t wanted, size_t needed) {
  for (const size_t bytes : {std::max(wanted, needed), needed}) {
    data_ = static_cast<char*>(os::reserve_pages(size_ = rounded_up(bytes, os::kLargestPage)));
    if (data_ != nullptr) return;
  }
  size_ = 0;
  fail("out of memory for %zu bytes", needed);
}

void Reservation::grow(size_t bytes) {
  if (bytes <= usable_) return;
  const size_t more = rounded_up(bytes, os::kLargestPage) - usable_;
  meter_->take(more);
  if (!os::commit_pages(data_ + usable_, more)) {
    meter_->used -= more;
    fail("out of memory for %zu bytes", more);
  }
  poison(data_ + usable_, more);
  usable_ += more;
}

void Reservation::shrink(size_t bytes) {
  bytes = rounded_up(bytes, os::kLargestPage);
  if (bytes >= usable_) return;
  unpoison(data_ + bytes, usable_ - bytes);
  os::decommit_pages(data_ + bytes, usable_ - bytes);
  meter_->used -= usable_ - bytes;
  usable_ = bytes;
}

void Reservation::release() {
  unpoison(data_, usable_);
  if (data_ != nullptr) os::release_pages(data_, size_);
  meter_->used -= usable_;
  data_ = nullptr;
  size_ = usable_ = 0;
}

}  // namespace opkiln
