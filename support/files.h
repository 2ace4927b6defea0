// Files and folders. Everything here throws std::system_error, with the path in its message.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace opkiln {

using Path = std::filesystem::path;

[[noreturn]] void throw_errno(const std::string& what);

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Path& path, int open_flags, int mode = 0666);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }

  int number() const { return number_; }
  void close();

 private:
  int number_;
};

// The content of a regular file. It stays readable after the file is removed.
class FileView {
 public:
  explicit FileView(const Path& path);
  FileView(FileView&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  ~FileView();

  std::string_view bytes() const { return bytes_; }

  // Gives back the memory of what has been read, which stays readable. It pays once for this many bytes.
  void evict() const;
  static constexpr size_t kEvictionBytes = 4 << 20;

 private:
  std::string_view bytes_;
};

// A new folder in `parent`, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

// Whether `path` is `folder` or lies below it, by their names alone.
bool is_within(const Path& path, const Path& folder);

// The next bytes, in `buffer`; none at the file's end.
std::string_view read_some(const Descriptor& file, std::span<char> buffer, const Path& path);
std::string read_file(const Path& path);
// For a file of any size, of which only one piece is in memory at a time.
void read_in_pieces(const Path& path, const std::function<void(std::string_view)>& take);
void write_all(const Descriptor& file, std::string_view bytes, const Path& path);

// Creates the folders on the way.
void write_file(const Path& path, std::string_view bytes, int mode = 0666);

// Changes a file at once or not at all, keeping its permissions and any link that leads to it.
void replace_file(const Path& path, std::string_view bytes);

// Waits until a file's content, or a folder's list of names, is on disk.
void sync_to_disk(const Path& path);

}  // namespace opkiln
