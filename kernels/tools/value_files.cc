#include "tools/value_files.h"

#include <cerrno>
#include <cstdio>

#include "api/values.h"
#include "base/failure.h"
#include "model/onnx_fields.h"
#include "model/reader.h"
#include "model/tensor_data.h"
#include "model/wire.h"
#include "os/os.h"
#include "types/raw.h"

namespace opkiln {
namespace {

namespace tensor = model::onnx::tensor;

// The fields of the three messages that hold others, which all start alike.
constexpr int kName = 1, kKind = 2;
constexpr int kIntegerKeys = 3, kStringKeys = 4, kMapValues = 5;

// Sequences and optionals number their items' kind, and keep the items in the field two above that number.
int kind_number(const opkiln_tensor& item) {
  return holds_values(item) ? item.type - OPKILN_SEQUENCE + 3 : 1;
}
int field_for(const opkiln_tensor& item) { return kind_number(item) + 2; }

size_t element_bytes(int32_t type) {
  return type == OPKILN_STRING ? sizeof(opkiln_string) : raw_bytes(element_type(type), 1);
}

opkiln_tensor read_tensor(model::Bytes message, Arena& arena) {
  const model::Tensor& stored = model::read_tensor_proto(message, arena);
  opkiln_tensor tensor = {nullptr, static_cast<int32_t>(stored.type),
                          static_cast<int32_t>(stored.dims.size()), stored.dims.data()};
  if (stored.type == kString) {
    const std::span<opkiln_string> strings = arena.array<opkiln_string>(stored.strings.size());
    for (size_t i = 0; i < strings.size(); ++i)
      strings[i] = {stored.strings[i].data(), stored.strings[i].size()};
    tensor.data = strings.data();
    tensor.bytes = strings.size_bytes();
  } else {
    const model::Bytes raw = model::raw_data(stored, arena);
    // Where the file has them they are seldom aligned, and each run would then copy them.
    void* aligned = arena.allocate_uninitialized(raw.size(), 1);
    tensor.data = raw.empty() ? aligned : std::memcpy(aligned, raw.data(), raw.size());
    tensor.bytes = raw.size();
  }
  return tensor;
}

// Makes `column` a tensor of shape [count], and gives its elements to be filled.
void* make_column(opkiln_tensor& column, int32_t type, size_t count, Arena& arena) {
  void* data = arena.allocate(count, element_bytes(type));
  column = {nullptr, type, 1, &arena.make(static_cast<int64_t>(count)), data, count * element_bytes(type)};
  return data;
}

// Python has one type of real number, so its maps hold doubles whatever the model wants.
void read_map_value(opkiln_tensor value, int32_t wanted, char* out) {
  float narrowed = 0;
  if (double wide = 0; value.type == OPKILN_DOUBLE && wanted == OPKILN_FLOAT && value.bytes == sizeof wide) {
    std::memcpy(&wide, value.data, sizeof wide);
    narrowed = static_cast<float>(wide);
    value = {.type = wanted, .data = &narrowed, .bytes = sizeof narrowed};
  }
  if (value.type != wanted || value.bytes != element_bytes(wanted)) {
    fail("each value of the map must be one %s", name_of(element_type(wanted)));
  }
  std::memcpy(out, value.data, value.bytes);
}

opkiln_tensor read_map(const model::Message& map, std::span<const opkiln_tensor> declared, Arena& arena) {
  const std::span<opkiln_tensor> columns = arena.array<opkiln_tensor>(2);
  const auto key_type = static_cast<int32_t>(map.has(kKind) ? map.number(kKind) : declared[0].type);
  if (key_type == OPKILN_STRING) {
    auto* key = static_cast<opkiln_string*>(make_column(columns[0], key_type, map.count(kStringKeys), arena));
    for (const model::Bytes bytes : map.all(kStringKeys))
      *key++ = {model::as_text(bytes).data(), bytes.size()};
  } else {
    require(element_bytes(key_type) - 1 < sizeof(int64_t), "the keys of a map are integers or strings");
    void* keys = make_column(columns[0], key_type, map.numbers(kIntegerKeys, model::Wire::kVarint), arena);
    map.numbers(kIntegerKeys, model::Wire::kVarint, keys, element_bytes(key_type));
  }
  const model::Message values(map.bytes(kMapValues));
  const int field = field_for(declared[1]);
  auto* next = static_cast<char*>(make_column(columns[1], declared[1].type, values.count(field), arena));
  for (const model::Bytes bytes : values.all(field)) {
    read_map_value(read_tensor(bytes, arena), declared[1].type, next);
    next += element_bytes(declared[1].type);
  }
  return holder_of(OPKILN_MAP, columns);
}

// Without a file it only counts, as a message's size comes before it.
class Writer {
 public:
  explicit Writer(std::FILE* file = nullptr) : file_(file) {}

  void value(const opkiln_tensor& value) {
    const bool is_holder = holds_values(value);
    if (value.name != nullptr) bytes(is_holder ? kName : tensor::kName, value.name, std::strlen(value.name));
    if (!is_holder) return elements(value);
    const std::span<const opkiln_tensor> items = items_of(value);
    if (value.type == OPKILN_MAP) return map(items[0], items[1]);
    number(kKind, !items.empty() ? kind_number(items[0]) : value.type == OPKILN_SEQUENCE ? 1 : 0);
    for (const opkiln_tensor& item : items) message(field_for(item), [&](Writer& out) { out.value(item); });
  }

 private:
  void elements(const opkiln_tensor& value) {
    for (const int64_t size : std::span(value.dims, value.rank)) number(tensor::kDims, size);
    number(tensor::kElement, value.type);
    if (value.type == OPKILN_STRING) return strings(tensor::kStrings, value);
    bytes(tensor::kRaw, value.data, value.bytes);
  }

  void map(const opkiln_tensor& keys, const opkiln_tensor& values) {
    number(kKind, keys.type);
    if (keys.type == OPKILN_STRING) {
      strings(kStringKeys, keys);
    } else {
      require(keys.type == OPKILN_INT64, "the keys of a map must be int64 or strings");
      for (const int64_t key : std::span(static_cast<const int64_t*>(keys.data), keys.dims[0]))
        number(kIntegerKeys, key);
    }
    message(kMapValues, [&](Writer& sequence) {
      sequence.number(kKind, kind_number(values));
      const size_t size = element_bytes(values.type);
      for (size_t at = 0; at < values.bytes; at += size) {
        const opkiln_tensor one = {
            .type = values.type, .data = static_cast<const char*>(values.data) + at, .bytes = size};
        sequence.message(field_for(one), [&](Writer& out) { out.value(one); });
      }
    });
  }

  void strings(int field, const opkiln_tensor& value) {
    const std::span texts(static_cast<const opkiln_string*>(value.data), value.bytes / sizeof(opkiln_string));
    for (const opkiln_string& text : texts) bytes(field, text.data, text.size);
  }

  void message(int field, FunctionRef<void(Writer&)> write) {
    Writer counter;
    write(counter);
    head(field, counter.size_);
    if (file_ != nullptr) write(*this);
  }

  void bytes(int field, const void* data, size_t size) {
    head(field, size);
    if (file_ != nullptr && size != 0) std::fwrite(data, 1, size, file_);
  }

  void head(int field, size_t size) {
    varint(field << 3 | static_cast<int>(model::Wire::kBytes));
    varint(size);
    size_ += size;
  }

  void number(int field, uint64_t value) {
    varint(field << 3);
    varint(value);
  }

  void varint(uint64_t value) {
    do {
      if (file_ != nullptr) std::fputc(static_cast<int>(value & 0x7f) | (value >= 0x80 ? 0x80 : 0), file_);
      ++size_;
    } while ((value >>= 7) != 0);
  }

  std::FILE* file_;
  size_t size_ = 0;
};

}  // namespace

std::string_view name_in(model::Bytes message, const opkiln_tensor& declared) {
  return model::Message(message).text(holds_values(declared) ? kName : tensor::kName);
}

opkiln_tensor read_value(model::Bytes message, const opkiln_tensor& declared, Arena& arena) {
  if (!holds_values(declared)) return read_tensor(message, arena);
  const model::Message holder(message);
  require(!holder.has(tensor::kRaw) && !holder.has(tensor::kName),
          "it is a TensorProto, and the model wants a sequence, a map or an optional");
  if (declared.type == OPKILN_MAP) return read_map(holder, items_of(declared), arena);
  const opkiln_tensor& wanted = items_of(declared)[0];
  for (int field = field_for({}); field < tensor::kName; ++field) {
    require(field == field_for(wanted) || !holder.has(field), "it holds another kind than the model wants");
  }
  List<opkiln_tensor> items;
  for (const model::Bytes item : holder.all(field_for(wanted)))
    items.push(arena, read_value(item, wanted, arena));
  return holder_of(declared.type, items.span());
}

void write_value_file(const char* path, const opkiln_tensor& value) {
  std::FILE* file = os::create_file(path);
  if (file == nullptr) fail("cannot write %s: %s", path, std::strerror(errno));
  Writer(file).value(value);
  const bool damaged = std::ferror(file) != 0;
  if (std::fclose(file) != 0 || damaged) fail("cannot write %s: %s", path, std::strerror(errno));
}

}  // namespace opkiln
