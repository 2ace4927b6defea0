#include "runtime/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/failure.h"

namespace opkiln {

void MappedFile::open(const char* path) {
  const int file = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) fail("cannot open %s: %s", path, std::strerror(errno));
  struct stat status = {};
  fstat(file, &status);
  const auto size = static_cast<size_t>(status.st_size);
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int error = errno;
  ::close(file);
  if (!S_ISREG(status.st_mode)) fail("%s is not a file", path);
  if (memory == MAP_FAILED)
    fail("cannot read %s: %s", path, size == 0 ? "it is empty" : std::strerror(error));
  bytes_ = {static_cast<const uint8_t*>(memory), size};
}

void MappedFile::close() {
  if (!bytes_.empty()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
  bytes_ = {};
}

void MappedFile::release(model::Bytes part) const {
  constexpr size_t kLargestPage = size_t{64} << 10;
  if (bytes_.empty() || part.size() < kLargestPage) return;
  const size_t first = (part.data() - bytes_.data()) & ~(kLargestPage - 1);
  madvise(const_cast<uint8_t*>(bytes_.data()) + first, part.size(), MADV_DONTNEED);
}

}  // namespace opkiln
