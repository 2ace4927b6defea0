// A library's kernels as the API shows them.
#pragma once

#include "opkiln/v1/builds.pb.h"
#include "server/libraries/selection.h"

namespace opkiln {

using KernelList = google::protobuf::RepeatedPtrField<v1::Kernel>;

// Without their bytes.
KernelList list_kernels(const Selection& selection);

// The kernels that differ in any way, by id.
std::vector<v1::DiffResponse::KernelChange> compare_kernels(const KernelList& before,
                                                            const KernelList& after);

}  // namespace opkiln
