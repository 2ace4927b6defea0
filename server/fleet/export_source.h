#pragma once

#include "opkiln/v1/usage.pb.h"
#include "server/ort/export.h"
#include "storage/products.h"

namespace opkiln {

// What an ONNX Runtime config and its header are made from.
struct ExportSource {
  ExportSource(storage::Database& db, const std::vector<storage::ProductRecord>& products,
               const v1::ExportOptions& requested);

  ort::ExportOptions options;
  std::vector<MemberUsage> members;
};

ort::ExportOptions parse_options(const v1::ExportOptions& requested);

// Nothing for an empty list.
std::optional<TypeSet> parse_global_types(const google::protobuf::RepeatedPtrField<std::string>& names);

}  // namespace opkiln
