#include "runtime/weights.h"

#include <cstdio>

#include "base/failure.h"
#include "model/tensor_data.h"
#include "os/os.h"
#include "runtime/mapped_file.h"
#include "types/raw.h"

namespace opkiln {
namespace {

// Links are resolved first, so that neither they nor ".." lead out of the folder.
void open_external(const model::Tensor& stored, const char* folder, MappedFile& file) {
  const char* location = stored.external.location.data();
  require(folder != nullptr, "a model in memory cannot have external weights");
  char path[os::kMaxPath];
  char resolved[os::kMaxPath];
  const size_t length = std::snprintf(path, sizeof path, "%s/%s", folder, location);
  if (length >= sizeof path || !os::resolve_path(path, resolved)) fail("cannot find %s", location);
  const size_t prefix = std::strlen(folder);
  if (location[0] == '/' || std::strncmp(resolved, folder, prefix) != 0 || resolved[prefix] != '/') {
    fail("%s is outside the model's folder", location);
  }
  file.open(resolved);
}

void decode(const model::Tensor& stored, const char* folder, Tensor& tensor, Arena& arena, Arena& scratch,
            MappedFile& file) {
  if (!kStorable.contains(stored.type)) fail("type %s is not supported", name_of(stored.type));
  tensor.shape = stored.dims;
  const size_t count = tensor.count();
  if (stored.type == kString) {
    require(stored.strings.size() == count, "its size does not match its shape");
    const std::span<std::string_view> strings = arena.array<std::string_view>(count);
    for (size_t i = 0; i < count; ++i) strings[i] = arena.copy(stored.strings[i]);
    tensor.data = strings.data();
    return;
  }
  model::Bytes raw;
  if (stored.encoding == model::Tensor::Encoding::kExternal) {
    open_external(stored, folder, file);
    raw = file.bytes();
    const uint64_t offset = stored.external.offset;
    require(offset <= raw.size() && model::raw_size(stored) <= raw.size() - offset, "its file is too short");
    raw = raw.subspan(offset);
  } else {
    raw = model::raw_data(stored, scratch);
  }
  void* data = arena.allocate_uninitialized(tensor.bytes(), 1);
  widen(stored.type, raw.data(), count, data);
  tensor.data = data;
}

}  // namespace

Tensor load_weight(const model::Tensor& stored, const char* folder, Arena& arena) {
  Tensor tensor = {.kind = Tensor::Kind::kTensor, .type = stored.type, .constancy = Constancy::kWeight};
  MappedFile file;
  Failure failure;
  bool loaded = false;
  {
    Arena scratch;
    loaded = attempt(failure, [&] { decode(stored, folder, tensor, arena, scratch, file); });
  }
  file.close();
  if (!loaded) fail("tensor '%.160s': %s", stored.name.empty() ? "" : stored.name.data(), failure.message);
  return tensor;
}

}  // namespace opkiln
