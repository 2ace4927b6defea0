// Whether a member has the files that its model names.
#pragma once

#include "server/usage/usage.h"
#include "storage/weights.h"

namespace opkiln {

// Whether a library would open it, links aside.
bool is_within_folder(const std::string& location);

struct AbsentFile {
  std::string location;  // Printable.
  std::string reason;    // One phrase, such as "its file model.onnx.data is absent".
};

// Those that are left out or too short. A location outside the folder is one of the model's demands instead.
std::vector<AbsentFile> absent_files(std::span<const ExternalFile> named, const storage::Weights& weights);

// The first one's reason, and how many more there are.
std::string describe(std::span<const AbsentFile> files);

}  // namespace opkiln
