#pragma once

#include "opkiln/v1/usage.pb.h"
#include "server/fleet/candidate.h"
#include "server/fleet/names.h"

namespace opkiln {

class Planner;

// Judges some models by one state of the catalog: their kernels, weights and interfaces, and each target's
// limits.
v1::CheckResponse judge(Database& db, const Caller& caller, Planner& planner,
                        const v1::CheckRequest::Header& request, std::span<const Candidate> candidates);

// Whether the models are to run on ONNX Runtime, and not on a library of ours.
inline bool is_by_config(const v1::CheckRequest::Header& request) {
  return request.runtime() == v1::RUNTIME_ONNXRUNTIME || !request.ort_version().empty();
}

}  // namespace opkiln
