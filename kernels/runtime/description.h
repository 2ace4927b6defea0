// Heavy work is recorded as a plain description, which passes can read and change. It becomes steps only when
// they are done.
#pragma once

#include "base/enum_set.h"
#include "runtime/tensor.h"

namespace opkiln {

struct Context;

struct Description {
  enum class Kind : uint8_t {
    kOther,
    kCopies,
    kElementwise,
    kProduct,  // One that shows only its output stage.
    kMatrices,
    kConvolution,
    kDepthwise,
    kByteDepthwise,
    kMaxPool,
    kAttention,
  };
  using Kinds = EnumSet<Kind>;

  Kind kind;
  const char* method;  // For people. It may be null.
  void (*lower)(Context& context, const Description& self);
};

constexpr Description::Kinds operator|(Description::Kind a, Description::Kind b) {
  return Description::Kinds(a) | b;
}

// `from` is broadcast to the shape of `to`.
struct Copy {
  View to, from;
};

struct Copies : Description {
  static constexpr Kinds kKinds = Kind::kCopies;

  std::span<Copy> parts;
};

}  // namespace opkiln
