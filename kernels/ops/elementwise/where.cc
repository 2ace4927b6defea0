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

struct Choice {
  template <class T>
  T operator()(uint8_t condition, T a, T b) const {
    return condition != 0 ? a : b;
  }
};

void where(Context& context) {
  require(context.inputs.value(0).type == kBool, "the condition must be bool");
  const ElementType type = common_type(context, 1);
  sweep_inputs(context, 3, type, dispatch<enabled(kWhere), PlaneFunction>(type, []<class T>() {
                 return combine_plane<Choice, std::is_arithmetic_v<T>, uint8_t, Moved<T>, Moved<T>>;
               }));
}

}  // namespace

OPKILN_KERNEL(Where, where);

}  // namespace opkiln
