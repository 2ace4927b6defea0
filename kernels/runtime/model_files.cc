#include "runtime/model_files.h"

#include <cstdio>

#include "base/extras.h"
#include "base/failure.h"
#include "model/tensor_data.h"
#include "os/os.h"

namespace opkiln {
namespace {

bool is_within(model::Bytes part, model::Bytes whole) {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data()) < whole.size();
}

bool is_in_folder(const char* path, const char* folder) {
  const size_t size = folder != nullptr ? std::strlen(folder) : 0;
  return folder != nullptr && std::strncmp(path, folder, size) == 0 && path[size] == '/';
}

}  // namespace

model::Bytes ModelFiles::open(const char* path, model::Bytes memory, const char* folder) {
  if (path != nullptr) own_.open(path);
  if (os::kHasFiles && built_with(Extra::kExternalWeights)) {
    char target[os::kMaxPath];
    folders_[0] = path != nullptr ? folder_of(path) : folder != nullptr ? resolved(folder) : nullptr;
    if (path != nullptr && os::resolve_path(path, target)) folders_[1] = folder_of(target);
  }
  return path != nullptr ? own_.bytes() : memory_ = memory;
}

const char* ModelFiles::folder_of(const char* path) {
  const size_t size = std::string_view(path).find_last_of(os::kSeparators) + 1;
  return resolved(size != 0 ? arena_.copy({path, size}).data() : ".");
}

// Without a final '/', also where it is the root.
const char* ModelFiles::resolved(const char* folder) {
  char path[os::kMaxPath];
  if (!os::resolve_path(folder, path)) return nullptr;
  const size_t length = std::strlen(path);
  return arena_.copy({path, path[length - 1] == '/' ? length - 1 : length}).data();
}

void ModelFiles::close() {
  own_.close();
  for (File& file : external()) file.mapping.close();
  memory_ = {};
}

// Links are resolved first, so that neither they nor ".." lead out of the two folders. In a cache such as
// Hugging Face's, the model and its weights are both links into the second.
model::Bytes ModelFiles::open_external(std::string_view location) {
  require(folders_[0] != nullptr, "a model in memory cannot have external weights");
  for (const File& file : external()) {
    if (file.location == location) return file.mapping.bytes();
  }
  char path[os::kMaxPath];
  char resolved[os::kMaxPath];
  const char* name = location.data();
  const size_t length = std::snprintf(path, sizeof path, "%s/%s", folders_[0], name);
  if (length >= sizeof path || !os::resolve_path(path, resolved)) fail("cannot find %s", name);
  if (name[0] == '/' || !(is_in_folder(resolved, folders_[0]) || is_in_folder(resolved, folders_[1]))) {
    fail("%s is outside the model's folder", name);
  }
  MappedFile& file = external_.push(arena_, {location}).mapping;
  file.open(resolved);
  return file.bytes();
}

model::Bytes ModelFiles::raw_data(const model::Tensor& stored, Arena& scratch) {
  if (stored.encoding != model::Tensor::Encoding::kExternal) return model::raw_data(stored, scratch);
  require_extra<Extra::kExternalWeights>();
  const uint64_t offset = stored.external.offset;
  const size_t size = model::raw_size(stored);
  if constexpr (!os::kHasFiles) {
    const uint8_t* data = os::external_data(stored.external.location.data(), offset, size);
    require(data != nullptr, "its file was not given");
    return {data, size};
  }
  const model::Bytes file = open_external(stored.external.location);
  require(offset <= file.size() && size <= file.size() - offset, "its file is too short");
  return file.subspan(offset, size);
}

bool ModelFiles::holds(model::Bytes part) const {
  bool held = is_within(part, memory_) || is_within(part, own_.bytes());
  for (const File& file : external()) held |= is_within(part, file.mapping.bytes());
  return held;
}

void ModelFiles::evict(model::Bytes part) const {
  if (is_within(part, own_.bytes())) own_.release(part);
  for (const File& file : external()) {
    if (is_within(part, file.mapping.bytes())) file.mapping.release(part);
  }
}

void ModelFiles::evict() const {
  own_.release(own_.bytes());
  for (const File& file : external()) file.mapping.release(file.mapping.bytes());
}

}  // namespace opkiln
