// Changing a field's length in place breaks every message around it, so plain mutation seldom gets past the
// wire format. This changes one field, at any depth, and writes the lengths anew. It needs no schema.
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;
using Random = std::minstd_rand;

constexpr size_t kRoomToGrow = 16;

// Small, as axes, sizes and types are, or at the edge of an integer's range.
int64_t telling_number(Random& random) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  constexpr std::array<int64_t, 7> kEdges{
      1 << 8, 1 << 16, int64_t{1} << 31, int64_t{1} << 32, int64_t{1} << 47, int64_t{1} << 62, kMost - 1};
  const int64_t nudge = static_cast<int64_t>(random() % 3) - 1;
  switch (random() % 6) {
    case 0: return kEdges[random() % kEdges.size()] + nudge;
    case 1: return -kEdges[random() % kEdges.size()] - 1 + nudge;
    case 2: return static_cast<int64_t>(random() % 28);
    default: return static_cast<int64_t>(random() % 7) - 2;
  }
}

void mutate_bytes(std::string& bytes, Random& random) {
  const bool may_be_raw_tensor = !bytes.empty() && bytes.size() % sizeof(int64_t) == 0;
  if (may_be_raw_tensor && random() % 2) {
    const int64_t number = telling_number(random);
    const size_t offset = random() % (bytes.size() / sizeof number) * sizeof number;
    bytes.replace(offset, sizeof number, reinterpret_cast<const char*>(&number), sizeof number);
    return;
  }
  const size_t size = bytes.size();
  bytes.resize(size + (random() % 2 || size == 0 ? kRoomToGrow : 0));
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

// Short names often parse as messages too, but unlike those they have no byte below a space.
bool parse_message(const std::string& bytes, UnknownFieldSet& fields) {
  return std::ranges::any_of(bytes, [](char byte) { return byte < ' '; }) && fields.ParseFromString(bytes);
}

// How often each field is chosen: a number more often than a name, and a message as often as all within it.
std::vector<double> weights_of(const UnknownFieldSet& fields) {
  std::vector<double> weights(fields.field_count(), 6);
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).type() != UnknownField::TYPE_LENGTH_DELIMITED) continue;
    const std::string& bytes = fields.field(i).length_delimited();
    if (UnknownFieldSet inner; parse_message(bytes, inner)) {
      const std::vector<double> parts = weights_of(inner);
      weights[i] = std::accumulate(parts.begin(), parts.end(), 1.0);
    } else {
      weights[i] = bytes.find('\0') == std::string::npos ? 1 : 12;
    }
  }
  return weights;
}

// False if the bytes are no message.
bool mutate_message(std::string& bytes, Random& random) {
  UnknownFieldSet fields;
  if (!parse_message(bytes, fields)) return false;
  const std::vector<double> weights = weights_of(fields);
  const int index = std::discrete_distribution(weights.begin(), weights.end())(random);
  UnknownField& field = *fields.mutable_field(index);
  if (random() % 40 == 0) {
    fields.DeleteSubrange(index, 1);
  } else if (random() % 40 == 0) {
    fields.AddField(UnknownField(field));
  } else if (field.type() == UnknownField::TYPE_VARINT) {
    field.set_varint(telling_number(random));
  } else if (field.type() == UnknownField::TYPE_FIXED32) {
    field.set_fixed32(random() << 1U);
  } else if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
    std::string& inner = *field.mutable_length_delimited();
    if (random() % 40 == 0 || !mutate_message(inner, random)) mutate_bytes(inner, random);
  }
  return fields.SerializeToString(&bytes);
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Random random(seed);
  std::string file(data, data + size);
  if (random() % 8 == 0 || !mutate_message(file, random) || file.size() > max_size) {
    return LLVMFuzzerMutate(data, size, max_size);
  }
  return file.copy(reinterpret_cast<char*>(data), file.size());
}
