// What is asked of a build besides its selection.
#pragma once

#include <string>
#include <string_view>

namespace opkiln {

enum class Api { kOwn, kOnnxRuntime };  // The second adds the drop-in to the first.

struct Variant {
  // From its name, which is not checked.
  static Variant named(std::string_view name) {
    const size_t suffix = name.rfind(kDropInSuffix);
    if (suffix == name.npos) return {std::string(name)};
    const std::string_view rest = name.substr(suffix + kDropInSuffix.size());
    if (!rest.empty() && (rest.size() == 1 || rest[0] != '-')) return {std::string(name)};
    return {std::string(name.substr(0, suffix)), Api::kOnnxRuntime,
            std::string(rest.substr(rest.empty() ? 0 : 1))};
  }

  // As builds, releases and budgets spell it: "aarch64", "aarch64+onnxruntime", "aarch64+onnxruntime-1.17.3".
  std::string name() const {
    return api == Api::kOwn
               ? target
               : target + std::string(kDropInSuffix) + (ort_version.empty() ? "" : "-" + ort_version);
  }

  static constexpr std::string_view kDropInSuffix = "+onnxruntime";

  std::string target;
  Api api = Api::kOwn;
  std::string ort_version;  // The release of ONNX Runtime that the drop-in passes for, if any.
};

}  // namespace opkiln
