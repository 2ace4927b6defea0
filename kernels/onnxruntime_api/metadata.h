#pragma once

#include <string_view>

#include "base/arena.h"
#include "model/model.h"
#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {

// What a model says about itself. Nothing else reads it, so it is no part of the graph view.
struct Metadata {
  struct Entry {
    std::string_view key, value;
  };

  std::string_view producer, graph_name, domain, description, graph_description;
  int64_t version = INT64_MAX;  // ONNX Runtime's value for none.
  std::span<Entry> entries;
};

// Calls `fail` on a malformed file. The result points into `file`.
Metadata read_metadata(model::Bytes file, Arena& arena);

// A copy in one allocation, which `free` releases.
Status* hand_out_metadata(const Metadata& metadata, Metadata** out);

}  // namespace opkiln::onnxruntime
