// Taking the weights out of a model. Each format is written anew from the parts that the server's readers
// know, so whatever else a file holds stays behind too. The time is that of reading the graph.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace opkiln::client {

struct NoModel : std::runtime_error {
  NoModel() : std::runtime_error("it is no whole .onnx or .ort model") {}
};

// These throw NoModel.
std::string onnx_without_weights(std::string_view file);
std::string ort_without_weights(std::string_view file);

inline std::string without_weights(std::string_view file) {
  return file.size() >= 8 && file.substr(4, 4) == "ORTM" ? ort_without_weights(file)
                                                         : onnx_without_weights(file);
}

}  // namespace opkiln::client
