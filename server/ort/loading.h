// Whether a version of ONNX Runtime, built in full, can load a model on any CPU of some architectures.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/ort/runtime.h"
#include "server/usage/usage.h"

namespace opkiln::ort {

// What keeps a member from loading.
struct Obstacle {
  const UsageRow* nodes = nullptr;  // Null if it is the file's IR version or an opset.
  std::string reason;               // Such as "ONNX Runtime 1.21 loads opsets up to 22, not 23".
  bool is_of_form = false;          // The nodes break their schema, so no provider would help.
};

// A custom operator is none, since it brings its own kernel. Configs and pins have none.
std::vector<Obstacle> obstacles(const Runtime& runtime, Architectures architectures, const Usage& usage);

struct Unloadable {
  std::string product, member;
  std::vector<std::string> reasons;
  const Runtime* oldest = nullptr;  // The oldest version that can load it, if any.

  // "camera/face.onnx: REASON; the oldest version that can load it is 1.18".
  std::string describe() const;
};

// The members that it cannot load. A node that no version has a CPU kernel for does not count, as it may be
// meant for another provider.
std::vector<Unloadable> unloadable(const Runtime& runtime, Architectures architectures,
                                   std::span<const MemberUsage> members);

// Throws Error (kPrecondition), naming them, if there are any such members.
void refuse_unloadable(const Runtime& runtime, Architectures architectures,
                       std::span<const MemberUsage> members);

// A line if the member loads, but on only some of the CPUs, as after a conversion on Arm.
std::optional<std::string> cpu_warning(const Runtime& runtime, Architectures architectures,
                                       const Usage& usage);

// That, and a line for each of the member's obstacles, for where they are no reason to refuse it.
std::vector<std::string> loading_warnings(const Runtime& runtime, Architectures architectures,
                                          const Usage& usage);

}  // namespace opkiln::ort
