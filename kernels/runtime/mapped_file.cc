#include "runtime/mapped_file.h"

#include <algorithm>

#include "base/failure.h"
#include "os/os.h"

namespace opkiln {

void MappedFile::open(const char* path) {
  const os::Mapping mapping = os::map_file(path);
  if (mapping.data == nullptr) fail("cannot open %s: %s", path, mapping.problem);
  bytes_ = {mapping.data, mapping.bytes};
}

void MappedFile::close() {
  if (!bytes_.empty()) os::unmap_file(bytes_.data(), bytes_.size());
  bytes_ = {};
}

void MappedFile::release(model::Bytes part) const {
  // Reading one page may have mapped as many around it as a huge page has.
  constexpr size_t kReach = size_t{2} << 20;
  if (bytes_.empty()) return;
  const size_t offset = part.data() - bytes_.data();
  const size_t first = (offset - std::min(offset, kReach)) & ~(os::kLargestPage - 1);
  os::evict(bytes_.data() + first, std::min(offset + part.size() + kReach, bytes_.size()) - first);
}

}  // namespace opkiln
