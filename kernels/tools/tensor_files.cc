#include "tools/tensor_files.h"

#include <cerrno>
#include <cstdio>

#include "base/failure.h"
#include "model/reader.h"
#include "model/tensor_data.h"
#include "os/os.h"
#include "runtime/mapped_file.h"

namespace opkiln {
namespace {

// Field numbers of TensorProto.
constexpr int kDims = 1, kDataType = 2, kStringData = 6, kName = 8, kRawData = 9;

void put_varint(std::FILE* file, uint64_t value) {
  for (; value >= 0x80; value >>= 7) std::fputc(static_cast<int>(value & 0x7f) | 0x80, file);
  std::fputc(static_cast<int>(value), file);
}

void put_number(std::FILE* file, int field, uint64_t value) {
  put_varint(file, field << 3);
  put_varint(file, value);
}

void put_bytes(std::FILE* file, int field, const void* data, size_t size) {
  put_varint(file, field << 3 | 2);
  put_varint(file, size);
  if (size != 0) std::fwrite(data, 1, size, file);
}

}  // namespace

// The file stays mapped, as the tensor points into it.
opkiln_tensor read_tensor_file(const char* path, Arena& arena) {
  MappedFile file;
  file.open(path);
  const model::Tensor& stored = model::read_tensor_proto(file.bytes(), arena);
  opkiln_tensor tensor = {stored.name.data(), static_cast<int32_t>(stored.type),
                          static_cast<int32_t>(stored.dims.size()), stored.dims.data()};
  if (stored.type == kString) {
    const std::span<opkiln_string> strings = arena.array<opkiln_string>(stored.strings.size());
    for (size_t i = 0; i < strings.size(); ++i)
      strings[i] = {stored.strings[i].data(), stored.strings[i].size()};
    tensor.data = strings.data();
    tensor.bytes = strings.size_bytes();
  } else {
    const model::Bytes raw = model::raw_data(stored, arena);
    tensor.data = raw.data();
    tensor.bytes = raw.size();
  }
  return tensor;
}

void write_tensor_file(const char* path, const opkiln_tensor& tensor) {
  std::FILE* file = os::create_file(path);
  if (file == nullptr) fail("cannot write %s: %s", path, std::strerror(errno));
  for (int64_t size : std::span(tensor.dims, tensor.rank)) put_number(file, kDims, size);
  put_number(file, kDataType, tensor.type);
  put_bytes(file, kName, tensor.name, std::strlen(tensor.name));
  if (tensor.type == OPKILN_STRING) {
    const std::span strings(static_cast<const opkiln_string*>(tensor.data),
                            tensor.bytes / sizeof(opkiln_string));
    for (const opkiln_string& text : strings) put_bytes(file, kStringData, text.data, text.size);
  } else {
    put_bytes(file, kRawData, tensor.data, tensor.bytes);
  }
  const bool damaged = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || damaged) fail("cannot write %s: %s", path, std::strerror(errno));
}

}  // namespace opkiln
