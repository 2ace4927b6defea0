#include "runtime/mapped_file.h"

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
  if (bytes_.empty() || part.size() < os::kLargestPage) return;
  const size_t first = (part.data() - bytes_.data()) & ~(os::kLargestPage - 1);
  os::evict(bytes_.data() + first, part.size());
}

}  // namespace opkiln
