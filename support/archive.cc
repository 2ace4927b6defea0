#include "support/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace opkiln {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

int mode_of(const std::string& path) { return path.starts_with("bin/") ? 0755 : 0644; }

void check(const Archive& tar, la_ssize_t result) {
  if (result >= 0) return;
  const char* cause = archive_error_string(tar.get());
  throw std::runtime_error(std::string("bad archive: ") + (cause ? cause : "unreadable"));
}

la_ssize_t append(archive*, void* bytes, const void* more, size_t size) {
  static_cast<std::string*>(bytes)->append(static_cast<const char*>(more), size);
  return static_cast<la_ssize_t>(size);
}

bool stays_inside(const Path& path) {
  return !path.empty() && path.is_relative() && std::find(path.begin(), path.end(), "..") == path.end();
}

std::string write_archive(const Archive& tar, const Files& files, std::time_t time) {
  std::string bytes;
  check(tar, archive_write_open(tar.get(), &bytes, nullptr, append, nullptr));
  for (const auto& [path, content] : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | mode_of(path));
    archive_entry_set_mtime(entry.get(), time, 0);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    check(tar, archive_write_header(tar.get(), entry.get()));
    check(tar, archive_write_data(tar.get(), content.data(), content.size()));
  }
  check(tar, archive_write_close(tar.get()));
  return bytes;
}

}  // namespace

std::string pack(const Files& files, std::time_t time) {
  const Archive tar(archive_write_new(), archive_write_free);
  check(tar, archive_write_set_format_ustar(tar.get()));
  return write_archive(tar, files, time);
}

std::string zip(const Files& files) {
  const Archive file(archive_write_new(), archive_write_free);
  check(file, archive_write_set_format_zip(file.get()));
  check(file, archive_write_set_bytes_in_last_block(file.get(), 1));
  return write_archive(file, files, 0);
}

Files unpack(std::string_view bytes) {
  const Archive tar(archive_read_new(), archive_read_free);
  check(tar, archive_read_support_format_tar(tar.get()));
  check(tar, archive_read_open_memory(tar.get(), bytes.data(), bytes.size()));
  Files files;
  for (archive_entry* entry = nullptr;;) {
    const int result = archive_read_next_header(tar.get(), &entry);
    if (result == ARCHIVE_EOF) return files;
    check(tar, result);
    const std::string path = archive_entry_pathname(entry);
    const auto size = static_cast<size_t>(archive_entry_size(entry));
    if (archive_entry_filetype(entry) != AE_IFREG || !stays_inside(path) || size > bytes.size()) {
      throw std::runtime_error("bad archive: " + path + " is not a plain file inside its folder");
    }
    std::string& content = files[path] = std::string(size, '\0');
    check(tar, archive_read_data(tar.get(), content.data(), size));
  }
}

void write_files(const Files& files, const Path& folder) {
  for (const auto& [path, content] : files) {
    // A program that is running on the old file keeps it.
    std::filesystem::remove(folder / path);
    write_file(folder / path, content, mode_of(path));
  }
}

}  // namespace opkiln
