// What is asked of a build besides its selection.
#pragma once

#include <string>
#include <string_view>

namespace opkiln {

enum class Api { kOwn, kOnnxRuntime };  // The second adds the drop-in to the first.

struct Variant {
  // From its name, which is not checked.
  static Variant named(std::string_view name) {
    const bool drop_in = name.ends_with(kDropInSuffix);
    if (drop_in) name.remove_suffix(kDropInSuffix.size());
    return {std::string(name), drop_in ? Api::kOnnxRuntime : Api::kOwn};
  }

  // As builds, releases and budgets spell it: "aarch64", "aarch64+onnxruntime".
  std::string name() const { return api == Api::kOwn ? target : target + std::string(kDropInSuffix); }

  static constexpr std::string_view kDropInSuffix = "+onnxruntime";

  std::string target;
  Api api = Api::kOwn;
};

}  // namespace opkiln
