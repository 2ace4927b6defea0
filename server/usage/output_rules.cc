#include "server/usage/output_rules.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "model/attributes.h"
#include "server/usage/text.h"
#include "server/usage/usage.h"

namespace opkiln {
namespace {

using Question = const OutputQuestion&;
using enum ValueType::Kind;

const model::Attribute* attribute(Question q, const char* name) {
  return model::Attributes(q.node).find(name);
}

bool has_input(Question q, size_t index) { return index < q.inputs.size() && q.inputs[index] != kAbsentType; }

ValueType input(Question q, size_t index) { return has_input(q, index) ? q.inputs[index] : kAnyType; }

// The type that an attribute numbers; 0 stands for the default, like no attribute.
ValueType numbered(Question q, const char* name, const ValueType& otherwise) {
  const model::Attribute* found = attribute(q, name);
  if (found == nullptr) return otherwise;
  if (found->ints.size() != 1) return kAnyType;
  return found->ints[0] == 0 ? otherwise : element_type(found->ints[0]);
}

// The type that an attribute such as "FLOAT" or "TO_FLOAT" spells.
ValueType spelt(const model::Attribute& found) {
  if (found.strings.size() != 1) return kAnyType;
  std::string name(found.strings[0].substr(found.strings[0].starts_with("TO_") ? 3 : 0));
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return element_type_named(name);
}

ValueType stored(const model::Attribute* found, const ValueType& otherwise) {
  return found != nullptr && found->tensor != nullptr ? found->tensor->type : otherwise;
}

bool lists(Question q, const char* name) {
  const model::Attribute* found = attribute(q, name);
  return found != nullptr && !(found->strings.empty() && found->ints.empty() && found->floats.empty());
}

// Only a tensor goes into a sequence, so inference cannot nest types without end.
ValueType sequence_of(const ValueType& item) { return ValueType::sequence_of(item.element()); }

ValueType label(Question q) { return lists(q, "classlabels_strings") ? kString : kInt64; }

ValueType swapped_label(Question q) {
  return input(q, 0) == kString ? kInt64 : input(q, 0) == kInt64 ? kString : kAnyType;
}

ValueType cast(Question q) {
  const model::Attribute* to = attribute(q, "to");
  return to != nullptr && !to->strings.empty() ? spelt(*to) : numbered(q, "to", kAnyType);
}

ValueType label_encoder(Question q) {
  if (q.since_version == 1) return swapped_label(q);
  if (lists(q, "values_strings")) return kString;
  if (lists(q, "values_int64s")) return kInt64;
  if (lists(q, "values_floats")) return kFloat;
  return stored(attribute(q, "values_tensor"), kAnyType);
}

ValueType optional(Question q) {
  if (has_input(q, 0)) return ValueType::optional_of(q.inputs[0].unwrapped(kOptional));
  const model::Attribute* type = attribute(q, "type");
  return ValueType::optional_of(ValueType::declared(type != nullptr ? type->type : nullptr));
}

ValueType murmur_hash(Question q) {
  const model::Attribute* positive = attribute(q, "positive");
  return positive != nullptr && positive->ints.size() == 1 && positive->ints[0] != 1 ? kInt32 : kUint32;
}

// The later outputs carry a state on. They have its type if there is one, and otherwise that of input 0.
template <size_t kPastState>
ValueType state(Question q) {
  return q.output == 0 || q.output > 2 || has_input(q, kPastState) ? kAnyType : input(q, 0);
}

struct Entry {
  std::string_view operators;  // Separated by spaces.
  OutputRule rule;
};

const Entry kOnnxRules[] = {
    {"Cast BitCast", cast},
    {"RandomNormal RandomUniform", [](Question q) { return numbered(q, "dtype", kFloat); }},
    {"Multinomial", [](Question q) { return numbered(q, "dtype", kInt32); }},
    {"Bernoulli EyeLike RandomNormalLike RandomUniformLike",
     [](Question q) { return numbered(q, "dtype", input(q, 0)); }},
    {"BlackmanWindow HammingWindow HannWindow MelWeightMatrix",
     [](Question q) { return numbered(q, "output_datatype", kFloat); }},
    {"ConstantOfShape", [](Question q) { return stored(attribute(q, "value"), kFloat); }},
    {"QuantizeLinear",
     [](Question q) {
       return input(q, 2).is_known() ? input(q, 2)
                                     : numbered(q, "output_dtype", has_input(q, 2) ? kAnyType : kUint8);
     }},
    {"DequantizeLinear",
     [](Question q) { return q.since_version >= 23 ? numbered(q, "output_dtype", input(q, 1)) : kAnyType; }},
    {"LayerNormalization SimplifiedLayerNormalization",
     [](Question q) { return q.output > 0 ? numbered(q, "stash_type", kFloat) : kAnyType; }},
    {"LinearAttention", state<3>},
    {"SequenceEmpty", [](Question q) { return sequence_of(numbered(q, "dtype", kFloat)); }},
    {"SequenceConstruct SplitToSequence", [](Question q) { return sequence_of(input(q, 0)); }},
    {"SequenceAt ConcatFromSequence", [](Question q) { return input(q, 0).unwrapped(kSequence); }},
    {"Optional", optional},
    {"OptionalGetElement", [](Question q) { return input(q, 0).unwrapped(kOptional); }},
};

const Entry kMlRules[] = {
    {"LabelEncoder", label_encoder},
    {"LinearClassifier SVMClassifier TreeEnsembleClassifier",
     [](Question q) { return q.output == 0 ? label(q) : kAnyType; }},
    {"ZipMap",
     [](Question q) { return ValueType::sequence_of(ValueType::map_of(label(q).element(), kFloat)); }},
    {"CastMap",
     [](Question q) {
       return attribute(q, "cast_to") != nullptr ? spelt(*attribute(q, "cast_to")) : kFloat;
     }},
    {"CategoryMapper", swapped_label},
    {"DictVectorizer", [](Question q) { return input(q, 0).unwrapped(kMap); }},
};

const Entry kMicrosoftRules[] = {
    {"DequantizeWithOrder", cast},
    {"GemmFloat8 DequantizeBFP", [](Question q) { return numbered(q, "dtype", kFloat); }},
    {"QuantizeLinear", [](Question q) { return has_input(q, 2) ? kAnyType : kUint8; }},
    {"QGemm", [](Question q) { return has_input(q, 8) ? input(q, 8) : kFloat; }},
    {"MurmurHash3", murmur_hash},
    {"MatMulInteger16", [](Question) { return ValueType(kInt32); }},
    {"ReduceSumInteger",
     [](Question q) { return input(q, 0) == kInt8    ? kInt32
                             : input(q, 0) == kUint8 ? kUint32
                                                     : kAnyType; }},
    {"GridSample", [](Question q) { return input(q, 0); }},
    {"GroupQueryAttention LinearAttention", state<3>},
};

}  // namespace

OutputRule output_rule(std::string_view domain, std::string_view op) {
  static const auto rules = [] {
    std::map<std::pair<std::string_view, std::string_view>, OutputRule> all;
    const auto add = [&all](std::string_view its_domain, std::span<const Entry> entries) {
      for (const Entry& entry : entries) {
        for (const std::string_view name : pieces(entry.operators, ' ')) all[{name, its_domain}] = entry.rule;
      }
    };
    add(model::kOnnxDomain, kOnnxRules);
    add(kMlDomain, kMlRules);
    add(model::kMicrosoftDomain, kMicrosoftRules);
    return all;
  }();
  const auto found = rules.find({op, domain});
  return found != rules.end() ? found->second : nullptr;
}

}  // namespace opkiln
