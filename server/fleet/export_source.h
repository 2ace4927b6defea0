#pragma once

#include "opkiln/v1/usage.pb.h"
#include "server/fleet/ort_version.h"
#include "server/ort/export.h"

namespace opkiln {

// What an ONNX Runtime config and its header are made from.
struct ExportSource {
  ExportSource(storage::Database& db, const std::vector<storage::ProductRecord>& products,
               const v1::ExportOptions& requested);

  // Of these members, whatever the product has.
  ExportSource(const storage::ProductRecord& product, std::vector<MemberUsage> members,
               const v1::ExportOptions& requested);

  v1::ExportResponse config() const;
  v1::ExportResponse header() const;

  OrtVersion version;
  ort::ExportOptions options;
  std::vector<MemberUsage> members;
};

ort::Optimization parse_optimization(v1::OrtOptimization level);

// Nothing for an empty list.
std::optional<TypeSet> parse_global_types(const google::protobuf::RepeatedPtrField<std::string>& names);

}  // namespace opkiln
