// What a library holds, as plain bytes within it. The runtime checks each node against these records, and
// the server finds them by their tags in a library for any target, so the two cannot disagree.
#pragma once

#include "selection/type_control.h"

namespace opkiln {

using RecordTag = std::array<char, 8>;
inline constexpr RecordTag kKernelTag = {'\x7f', 'k', 'e', 'r', 'n', 'e', 'l', '\x02'};
inline constexpr RecordTag kReadersTag = {'\x7f', 'r', 'e', 'a', 'd', 'e', 'r', '\x02'};

// Its combinations follow it, where none means the cross product of `types`; then the operator's name; and
// then the text for a Verdict.
struct KernelRecord {
  struct Argument {
    int8_t index;  // Negative if unused.
    bool is_output;

    bool operator==(const Argument&) const = default;
  };

  RecordTag tag;
  std::array<TypeSet, kMaxTypeArguments> types, served;  // As selected, and all that their code can do.
  FeatureSet features;
  uint16_t combination_count, text_length, signature_length;
  uint8_t op_length, domain;  // The second is a position in kDomains.
  uint8_t first_version, last_version;
  std::array<Argument, kMaxTypeArguments> arguments;
  bool random;

  std::span<const Combination> combinations() const {
    return {reinterpret_cast<const Combination*>(this + 1), combination_count};
  }
  std::string_view op() const {
    return {reinterpret_cast<const char*>(combinations().data() + combination_count), op_length};
  }
  std::string_view text() const { return {op().data() + op_length, text_length}; }
  std::string_view attributes() const {
    return {text().data() + signature_length + 1, static_cast<size_t>(text_length - signature_length - 1)};
  }
};

struct ReadersRecord {
  RecordTag tag;
  bool onnx, ort;
  uint8_t revision;
  bool has_custom_operators;
  ExtraSet omitted;
};

template <int kRestBytes>
struct WholeRecord {
  KernelRecord head;
  char rest[kRestBytes];
};

constexpr int last_version(const Declaration& kernel) { return domain_of(kernel.id).newest_opset; }

constexpr std::string_view op_of(const Declaration& kernel) {
  return kernel.id.substr(domain_of(kernel.id).prefix_size());
}

constexpr int bytes_after_head(const Declaration& kernel, Rules rules) {
  return static_cast<int>(listed_combinations(kernel, rules) * sizeof(Combination) + op_of(kernel).size()) +
         kernel.write_text(nullptr);
}

template <int kRestBytes>
constexpr auto make_record(const Declaration& kernel, Rules rules) {
  WholeRecord<kRestBytes> record{};
  KernelRecord& head = record.head;
  head.tag = kKernelTag;
  for (int i = 0; i < kMaxTypeArguments; ++i) {
    head.types[i] = enabled_types(kernel, i, rules);
    head.served[i] = served_types(kernel, i, rules);
    head.arguments[i] = {static_cast<int8_t>(kernel.arguments[i].index), kernel.arguments[i].is_output};
  }
  head.features = enabled_features(kernel, rules);
  head.first_version = kernel.since;
  head.last_version = last_version(kernel);
  head.random = kernel.random;
  head.domain = &domain_of(kernel.id) - kDomains;
  head.op_length = op_of(kernel).size();
  char* rest = record.rest;
  for (const Rule& rule : rules) {
    if (!lists_combination(kernel, rule)) continue;
    ++head.combination_count;
    for (const ElementType type : rule.combination) *rest++ = static_cast<char>(type);
  }
  for (const char letter : op_of(kernel)) *rest++ = letter;
  head.text_length = kernel.write_text(rest);
  head.signature_length = kernel.signature.size();
  return record;
}

}  // namespace opkiln
