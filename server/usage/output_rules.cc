#include "server/usage/output_rules.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "model/attributes.h"
#include "server/usage/text.h"
#include "server/usage/type_text.h"

namespace opkiln {
namespace {

using Question = const OutputQuestion&;
using Text = std::string;

Text any() { return Text(kAnyType); }

const model::Attribute* attribute(Question q, const char* name) {
  return model::Attributes(q.node).find(name);
}

bool has_input(Question q, size_t index) { return index < q.inputs.size() && q.inputs[index] != kAbsentType; }

Text input(Question q, size_t index) { return has_input(q, index) ? Text(q.inputs[index]) : any(); }

// The type that an attribute numbers; 0 stands for the default, like no attribute.
Text numbered(Question q, const char* name, const Text& otherwise) {
  const model::Attribute* found = attribute(q, name);
  if (found == nullptr) return otherwise;
  if (found->ints.size() != 1) return any();
  return found->ints[0] == 0 ? otherwise : Text(type_text(element_type(found->ints[0])));
}

// The type that an attribute such as "FLOAT" or "TO_FLOAT" spells.
Text spelt(const model::Attribute& found) {
  if (found.strings.size() != 1) return any();
  Text name(found.strings[0].substr(found.strings[0].starts_with("TO_") ? 3 : 0));
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return Text(type_text(tensor_element(name)));
}

Text stored(const model::Attribute* found, const Text& otherwise) {
  return found != nullptr && found->tensor != nullptr ? Text(type_text(found->tensor->type)) : otherwise;
}

bool lists(Question q, const char* name) {
  const model::Attribute* found = attribute(q, name);
  return found != nullptr && !(found->strings.empty() && found->ints.empty() && found->floats.empty());
}

// Only a tensor goes into a sequence, so inference cannot nest types without end.
Text sequence_of(const Text& item) { return concat("seq(", type_text(tensor_element(item)), ")"); }

Text label(Question q) { return lists(q, "classlabels_strings") ? "string" : "int64"; }

Text swapped_label(Question q) {
  return input(q, 0) == "string" ? "int64" : input(q, 0) == "int64" ? "string" : any();
}

Text cast(Question q) {
  const model::Attribute* to = attribute(q, "to");
  return to != nullptr && !to->strings.empty() ? spelt(*to) : numbered(q, "to", any());
}

Text label_encoder(Question q) {
  if (q.since_version == 1) return swapped_label(q);
  if (lists(q, "values_strings")) return "string";
  if (lists(q, "values_int64s")) return "int64";
  if (lists(q, "values_floats")) return "float";
  return stored(attribute(q, "values_tensor"), any());
}

Text optional(Question q) {
  if (has_input(q, 0)) return concat("optional(", unwrapped(q.inputs[0], "optional"), ")");
  const model::Attribute* type = attribute(q, "type");
  return concat("optional(", type_text(type != nullptr ? type->type : nullptr), ")");
}

Text murmur_hash(Question q) {
  const model::Attribute* positive = attribute(q, "positive");
  return positive != nullptr && positive->ints.size() == 1 && positive->ints[0] != 1 ? "int32" : "uint32";
}

// The later outputs carry a state on. They have its type if there is one, and otherwise that of input 0.
template <size_t kPastState>
Text state(Question q) {
  return q.output == 0 || q.output > 2 || has_input(q, kPastState) ? any() : input(q, 0);
}

struct Entry {
  std::string_view operators;  // Separated by spaces.
  OutputRule rule;
};

const Entry kOnnxRules[] = {
    {"Cast BitCast", cast},
    {"RandomNormal RandomUniform", [](Question q) { return numbered(q, "dtype", "float"); }},
    {"Multinomial", [](Question q) { return numbered(q, "dtype", "int32"); }},
    {"Bernoulli EyeLike RandomNormalLike RandomUniformLike",
     [](Question q) { return numbered(q, "dtype", input(q, 0)); }},
    {"BlackmanWindow HammingWindow HannWindow MelWeightMatrix",
     [](Question q) { return numbered(q, "output_datatype", "float"); }},
    {"ConstantOfShape", [](Question q) { return stored(attribute(q, "value"), "float"); }},
    {"QuantizeLinear",
     [](Question q) {
       return is_known(input(q, 2)) ? input(q, 2)
                                    : numbered(q, "output_dtype", has_input(q, 2) ? any() : "uint8");
     }},
    {"DequantizeLinear",
     [](Question q) { return q.since_version >= 23 ? numbered(q, "output_dtype", input(q, 1)) : any(); }},
    {"LayerNormalization SimplifiedLayerNormalization",
     [](Question q) { return q.output > 0 ? numbered(q, "stash_type", "float") : any(); }},
    {"LinearAttention", state<3>},
    {"SequenceEmpty", [](Question q) { return sequence_of(numbered(q, "dtype", "float")); }},
    {"SequenceConstruct SplitToSequence", [](Question q) { return sequence_of(input(q, 0)); }},
    {"SequenceAt ConcatFromSequence", [](Question q) { return Text(unwrapped(input(q, 0), "seq")); }},
    {"Optional", optional},
    {"OptionalGetElement", [](Question q) { return Text(unwrapped(input(q, 0), "optional")); }},
};

const Entry kMlRules[] = {
    {"LabelEncoder", label_encoder},
    {"LinearClassifier SVMClassifier TreeEnsembleClassifier",
     [](Question q) { return q.output == 0 ? label(q) : any(); }},
    {"ZipMap", [](Question q) { return concat("seq(map(", label(q), ",float))"); }},
    {"CastMap",
     [](Question q) {
       return attribute(q, "cast_to") != nullptr ? spelt(*attribute(q, "cast_to")) : "float";
     }},
    {"CategoryMapper", swapped_label},
    {"DictVectorizer", [](Question q) { return Text(unwrapped(input(q, 0), "map")); }},
};

const Entry kMicrosoftRules[] = {
    {"DequantizeWithOrder", cast},
    {"GemmFloat8 DequantizeBFP", [](Question q) { return numbered(q, "dtype", "float"); }},
    {"QuantizeLinear", [](Question q) { return has_input(q, 2) ? any() : "uint8"; }},
    {"QGemm", [](Question q) { return has_input(q, 8) ? input(q, 8) : "float"; }},
    {"MurmurHash3", murmur_hash},
    {"MatMulInteger16", [](Question) { return Text("int32"); }},
    {"ReduceSumInteger",
     [](Question q) { return input(q, 0) == "int8"    ? "int32"
                             : input(q, 0) == "uint8" ? "uint32"
                                                      : any(); }},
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
    add("ai.onnx.ml", kMlRules);
    add(model::kMicrosoftDomain, kMicrosoftRules);
    return all;
  }();
  const auto found = rules.find({op, domain});
  return found != rules.end() ? found->second : nullptr;
}

}  // namespace opkiln
