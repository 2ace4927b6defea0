#include "ops/elementwise/elementwise.h"
#include "ops/kernel.h"

namespace opkiln {
namespace {

constexpr Declaration kWhere{.id = "Where",
                             .since = 9,
                             .signature = "condition:bool X Y:1 -> output:1",
                             .arguments = {input(1, kStorable).shared(Sharing::kOfOneSize)}};

// Types of one size share their code.
template <class T>
using Moved = std::conditional_t<
    sizeof(T) == 1, uint8_t,
    std::conditional_t<
        sizeof(T) == 2, uint16_t,
        std::conditional_t<sizeof(T) == 4, uint32_t, std::conditional_t<sizeof(T) == 8, uint64_t, T>>>>;

// Masks are what is large: a dense condition, with a dense tensor on one side at least.
[[gnu::flatten]] inline bool select_words(const Plane& plane, int64_t row) {
  const bool swapped = !plane.is_dense<uint32_t>(2);
  const int dense = swapped ? 3 : 2;
  const int other = swapped ? 2 : 3;
  if (!plane.is_dense<uint32_t>(0) || !plane.is_dense<uint8_t>(1) || !plane.is_dense<uint32_t>(dense))
    return false;
  auto* y = plane.row<uint32_t>(0, row);
  const auto* condition = plane.row<uint8_t>(1, row);
  const auto* a = plane.row<uint32_t>(dense, row);
  const auto* b = plane.row<uint32_t>(other, row);
  const auto select = [=, flip = static_cast<uint32_t>(swapped)](int64_t i, uint32_t otherwise) {
    const uint32_t mask = -(condition[i] ^ flip);
    y[i] = (a[i] & mask) | (otherwise & ~mask);
  };
  if (plane.is_repeated(other)) {
    vectorized(plane.columns, [=, otherwise = *b](int64_t i) { select(i, otherwise); });
  } else if (plane.is_dense<uint32_t>(other)) {
    vectorized(plane.columns, [=](int64_t i) { select(i, b[i]); });
  } else {
    return false;
  }
  return true;
}

template <class T>
void select_plane(const Plane& plane) {
  for (int64_t row = 0; row < plane.rows; ++row) {
    if constexpr (sizeof(T) == 4) {
      if (select_words(plane, row)) continue;
    }
    for (int64_t i = 0; i < plane.columns; ++i) {
      plane.at<T>(0, row, i) = plane.at<T>(plane.at<bool>(1, row, i) ? 2 : 3, row, i);
    }
  }
}

void where(Context& context) {
  require(context.inputs.value(0).type == kBool, "the condition must be bool");
  const ElementType type = common_type(context, 1);
  sweep_inputs(context, 3, type, dispatch<enabled(kWhere), PlaneFunction>(type, []<class T>() {
                 return select_plane<Moved<T>>;
               }));
}

}  // namespace

OPKILN_KERNEL(Where, where);

}  // namespace opkiln
