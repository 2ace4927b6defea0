// Kernels check their nodes at the first run, so this runs whatever loads, and then replays it.
#include <algorithm>
#include <deque>
#include <limits>
#include <string>
#include <vector>

#include "include/opkiln.h"
#include "types/raw.h"

namespace opkiln {
namespace {

constexpr int64_t kMaxInputElements = 1 << 12;

// The first two rounds have small elements, which often serve as indexes; the last has each type's worst.
constexpr int kRounds = 3;

template <class T>
T element(int round, int64_t position) {
  using Limits = std::numeric_limits<T>;
  const T worst[] = {Limits::max(), Limits::lowest(), static_cast<T>(-1), Limits::quiet_NaN(),
                     Limits::infinity()};
  return round < kRounds - 1 ? static_cast<T>((position + round) % 3) : worst[position % std::size(worst)];
}

// An input of the declared type and shape; without data, which the library refuses, if it would be too large.
class MadeUpInput {
 public:
  MadeUpInput(const opkiln_tensor& declared, int round)
      : type_(declared.type), dims_(declared.dims, declared.dims + std::max(declared.rank, 0)) {
    int64_t count = 1;
    for (int64_t& size : dims_) {
      if (size < 0) size = 1 + round;
      if (__builtin_mul_overflow(count, size, &count) || count > kMaxInputElements) return;
    }
    for (int64_t i = 0; i < count; ++i) append_element(round, i);
    if (type_ != OPKILN_STRING) bytes_.resize(raw_bytes(element_type(type_), count));
  }

  opkiln_tensor tensor() const {
    return {nullptr, type_, static_cast<int32_t>(dims_.size()), dims_.data(), bytes_.data(), bytes_.size()};
  }

 private:
  void append_element(int round, int64_t position) {
    switch (type_) {
      case OPKILN_STRING: return append(opkiln_string{&"1-e"[(position + round) % 3], 1});
      case OPKILN_FLOAT: return append(element<float>(round, position));
      case OPKILN_DOUBLE: return append(element<double>(round, position));
      case OPKILN_INT64: return append(element<int64_t>(round, position));
      case OPKILN_INT32: return append(element<int32_t>(round, position));
      default: return append(element<int8_t>(round, position));
    }
  }

  template <class T>
  void append(const T& value) {
    const auto* start = reinterpret_cast<const char*>(&value);
    bytes_.insert(bytes_.end(), start, start + sizeof value);
  }

  int32_t type_;
  std::vector<int64_t> dims_;
  std::vector<char> bytes_;
};

void run(opkiln_session* session, int round) {
  size_t count = 0;
  const opkiln_tensor* declared = opkiln_inputs(session, &count);
  std::deque<MadeUpInput> owners;
  std::vector<opkiln_tensor> inputs(count);
  for (size_t i = 0; i < count; ++i) inputs[i] = owners.emplace_back(declared[i], round).tensor();

  const opkiln_tensor* outputs = opkiln_run(session, inputs.data(), count, nullptr);
  if (outputs == nullptr) return;
  // Copying lets AddressSanitizer see whether an output has all the bytes that it claims.
  opkiln_outputs(session, &count);
  static std::string copy;
  for (size_t i = 0; i < count; ++i) copy.assign(static_cast<const char*>(outputs[i].data), outputs[i].bytes);
}

}  // namespace
}  // namespace opkiln

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  opkiln_session* session = opkiln_open_memory(data, size, 1, nullptr);
  if (session == nullptr) return -1;
  for (int round = 0; round < opkiln::kRounds; ++round) opkiln::run(session, round);
  opkiln_close(session);
  return 0;
}
