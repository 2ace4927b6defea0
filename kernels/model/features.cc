#include "model/features.h"

#include "base/word_list.h"
#include "model/attributes.h"

namespace opkiln {

const char* name_of(Feature feature) {
  return nth_word("ungrouped\0grouped\0clamp-activation\0curved-activation\0nearest\0linear\0cubic",
                  static_cast<int>(feature));
}

FeatureSet features_of(const model::Node& node) {
  if (node.domain != model::kOnnxDomain && node.domain != model::kMicrosoftDomain) return {};
  const model::Attributes attributes(node);
  const std::string_view op = node.op;
  FeatureSet features;
  if (op == "Conv" || op == "FusedConv" || op == "ConvInteger" || op == "QLinearConv") {
    features |= attributes.get<int64_t>("group", 1) > 1 ? Feature::kGrouped : Feature::kUngrouped;
  }
  if (op == "FusedConv" || op == "FusedGemm") {
    const auto activation = attributes.get<std::string_view>("activation", "Relu");
    const bool clamps = activation == "Relu" || activation == "Clip";
    features |= clamps ? Feature::kClampActivation : Feature::kCurvedActivation;
  }
  if (op == "Resize" || op == "Upsample") {
    const auto mode = attributes.get<std::string_view>("mode", "nearest");
    features |= mode == "nearest" ? Feature::kNearest : mode == "cubic" ? Feature::kCubic : Feature::kLinear;
  }
  return features;
}

}  // namespace opkiln
