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

struct Growth {
  std::string name;
  int64_t bytes = 0;
};

// Drops the parts that keep their size, and puts those first that change the most, up or down.
std::vector<Growth> largest_first(std::vector<Growth> parts);
// Of each kernel and of the runtime, in that order of size.
std::vector<Growth> growth(const v1::Library& before, const v1::Library& after);

// Of the file that a team ships: the drop-in, if the bundle has one.
inline uint32_t shipped_bytes(const v1::Library& library) {
  return library.drop_in_bytes() != 0 ? library.drop_in_bytes() : library.bytes();
}

}  // namespace opkiln
