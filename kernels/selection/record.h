// What a library holds, as plain bytes within it. The runtime checks each node against these records, and
// the server finds them by their tags in a library for any target, so the two cannot disagree.
#pragma once

#include "selection/type_control.h"

namespace opkiln {

using RecordTag = std::array<char, 8>;
inline constexpr RecordTag kKernelTag = {'\x7f', 'k', 'e', 'r', 'n', 'e', 'l', '\x01'};
inline constexpr RecordTag kReadersTag = {'\x7f', 'r', 'e', 'a', 'd', 'e', 'r', '\x01'};

// `combination_count` Combinations follow it; none means the cross product of `types`.
struct KernelRecord {
  struct Argument {
    int8_t index;  // Negative if unused.
    bool is_output;

    bool operator==(const Argument&) const = default;
  };

  RecordTag tag;
  std::array<TypeSet, kMaxTypeArguments> types;
  FeatureSet features;
  uint16_t combination_count;
  uint8_t first_version, last_version;
  std::array<Argument, kMaxTypeArguments> arguments;
  bool random;
  char id[41];
};

struct ReadersRecord {
  RecordTag tag;
  bool onnx, ort;
};

template <int kCombinations>
struct RecordWithCombinations {
  KernelRecord head;
  std::array<Combination, kCombinations> combinations;
};

constexpr int last_version(const Declaration& kernel) {
  return kernel.id.starts_with(kMicrosoftPrefix) ? 1 : kNewestOpset;
}

template <int kCombinations>
constexpr RecordWithCombinations<kCombinations> make_record(const Declaration& kernel, Rules rules) {
  RecordWithCombinations<kCombinations> record{};
  KernelRecord& head = record.head;
  head.tag = kKernelTag;
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    head.types[i] = enabled_types(kernel, i, rules);
    head.arguments[i] = {static_cast<int8_t>(kernel.arguments[i].index), kernel.arguments[i].is_output};
  }
  head.features = enabled_features(kernel, rules);
  head.first_version = kernel.since;
  head.last_version = last_version(kernel);
  head.random = kernel.random;
  for (size_t i = 0; i < kernel.id.size(); ++i) head.id[i] = kernel.id[i];
  for (const Rule& rule : rules) {
    if (lists_combination(kernel, rule)) record.combinations[head.combination_count++] = rule.combination;
  }
  return record;
}

}  // namespace opkiln
