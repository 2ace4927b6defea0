// Taking the weights out of a model. Each format is written anew from the fields that rules.h lists, so
// whatever else a file holds stays behind too. The time is that of reading the graph.
#pragma once

#include <set>
#include <stdexcept>
#include <string>

#include "support/files.h"

namespace opkiln::client {

struct NoModel : std::runtime_error {
  NoModel() : std::runtime_error("it is no whole .onnx or .ort model") {}
};

// These append the model to `out`, or throw NoModel.
void append_onnx_without_weights(const FileView& file, std::string& out);
void append_ort_without_weights(const FileView& file, std::string& out);

inline void append_without_weights(const FileView& file, std::string& out) {
  const bool is_ort = file.bytes().size() >= 8 && file.bytes().substr(4, 4) == "ORTM";
  (is_ort ? append_ort_without_weights : append_onnx_without_weights)(file, out);
}

// Where an .onnx model says that its external weights are. Any other file names none.
std::set<std::string> external_locations(const FileView& file);

}  // namespace opkiln::client
