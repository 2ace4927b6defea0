#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <system_error>

namespace opkiln {

namespace fs = std::filesystem;

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

Descriptor::Descriptor(const Path& path, int open_flags, int mode)
    : number_(open(path.c_str(), open_flags | O_CLOEXEC, mode)) {
  if (number_ < 0) throw_errno(path);
}

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

FileView::FileView(const Path& path) {
  const Descriptor file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (fstat(file.number(), &status) != 0) throw_errno(path);
  if (!S_ISREG(status.st_mode)) {
    throw std::system_error(EINVAL, std::generic_category(), path.string() + " is not a regular file");
  }
  if (status.st_size == 0) return;
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) throw_errno(path);
  bytes_ = {static_cast<const char*>(start), static_cast<size_t>(status.st_size)};
}

FileView::~FileView() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void FileView::evict() const {
  if (!bytes_.empty()) madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  fs::create_directories(parent);
  std::string name = parent / ".opkiln-XXXXXX";
  if (!mkdtemp(name.data())) throw_errno(parent);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool is_within(const Path& path, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

std::string_view read_some(const Descriptor& file, std::span<char> buffer, const Path& path) {
  for (;;) {
    const ssize_t count = read(file.number(), buffer.data(), buffer.size());
    if (count >= 0) return {buffer.data(), static_cast<size_t>(count)};
    if (errno != EINTR) throw_errno(path);
  }
}

std::string read_file(const Path& path) { return std::string(FileView(path).bytes()); }

void read_in_pieces(const Path& path, const std::function<void(std::string_view)>& take) {
  const Descriptor file(path, O_RDONLY);
  std::array<char, 64 << 10> buffer;
  for (std::string_view piece; !(piece = read_some(file, buffer, path)).empty();) take(piece);
}

void write_all(const Descriptor& file, std::string_view bytes, const Path& path) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.number(), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      throw_errno(path);
    }
  }
}

void write_file(const Path& path, std::string_view bytes, int mode) {
  if (path.has_parent_path() && !fs::exists(path.parent_path())) fs::create_directories(path.parent_path());
  write_all(Descriptor(path, O_WRONLY | O_CREAT | O_TRUNC, mode), bytes, path);
}

void replace_file(const Path& path, std::string_view bytes) {
  const Path real = fs::canonical(path);
  const TemporaryFolder beside(real.parent_path());
  const Path draft = beside.path() / real.filename();
  write_file(draft, bytes);
  fs::permissions(draft, fs::status(real).permissions());
  sync_to_disk(draft);
  fs::rename(draft, real);
}

void sync_to_disk(const Path& path) {
  if (fsync(Descriptor(path, O_RDONLY).number()) != 0) throw_errno(path);
}

}  // namespace opkiln
