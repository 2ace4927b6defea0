#pragma once

#include "opkiln/v1/usage.pb.h"
#include "server/fleet/ort_version.h"
#include "server/fleet/recent_plans.h"
#include "server/ort/export.h"

namespace opkiln {

// What an ONNX Runtime config and its header are made from.
class ExportSource {
 public:
  // With `recent`, the options must stay as they are.
  ExportSource(storage::Database& db, const std::vector<storage::ProductRecord>& products,
               const v1::ExportOptions& requested, RecentPlans* recent = nullptr);

  // Of these members, whatever the product has.
  ExportSource(const storage::ProductRecord& product, std::vector<MemberUsage> members,
               const v1::ExportOptions& requested);

  v1::ExportResponse config();
  v1::ExportResponse header();

  OrtVersion version;
  ort::ExportOptions options;

 private:
  const ort::Plan& plan();

  ort::Citations citations_;
  std::vector<MemberUsage> members_;  // None if a recent plan has served.
  std::shared_ptr<const ort::Plan> plan_;
};

ort::Optimization parse_optimization(v1::OrtOptimization level);

// Nothing for an empty list.
std::optional<TypeSet> parse_global_types(const google::protobuf::RepeatedPtrField<std::string>& names);

}  // namespace opkiln
