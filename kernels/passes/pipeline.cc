// The passes, in their order.
#include <algorithm>
#include <string_view>

#include "passes/lower.h"
#include "passes/place_buffers.h"
#include "runtime/audit.h"

namespace opkiln {
namespace {

#define OPKILN_READ(format)
#define OPKILN_REWRITE(pattern)
#define OPKILN_KEEP(kernel)
#define OPKILN_ALLOW_TYPES(...)
#define OPKILN_ALLOW_COMBINATION(...)
#define OPKILN_ALLOW_FEATURES(...)
#define OPKILN_APPLY(pass) #pass,
constexpr std::string_view kLinked[] = {
#include "opkiln_selection.h"
    ""};

constexpr bool is_linked(std::string_view pass) { return std::ranges::count(kLinked, pass) != 0; }

}  // namespace

#define OPKILN_RUN(pass)                                            \
  if constexpr (is_linked(#pass)) {                                 \
    void pass##_pass(Plan&);                                        \
    if (!kChecked || !Audit::skips(#pass)) plan.apply(pass##_pass); \
  }

void run_passes(Plan& plan) {
  OPKILN_RUN(fold_scales)
  OPKILN_RUN(fuse_sums_and_clamps)
  OPKILN_RUN(fuse_curves)
  OPKILN_RUN(fuse_quantization)
  OPKILN_RUN(read_heads_in_place)
  OPKILN_RUN(chain_elementwise)
  OPKILN_RUN(read_slices_in_place)
  OPKILN_RUN(drop_unread_copies)
  OPKILN_RUN(thin_products)
  OPKILN_RUN(skip_padding)
  OPKILN_RUN(merge_pixels)
  OPKILN_RUN(join_groups)
  OPKILN_RUN(slide_wide_kernels)
  OPKILN_RUN(winograd_squares)
  OPKILN_RUN(winograd_lines)
  OPKILN_RUN(row_bands)
  OPKILN_RUN(upcast_in_bands)
  OPKILN_RUN(concat_in_place)
  OPKILN_RUN(append_in_place)
  plan.apply(lower);
  OPKILN_RUN(overwrite_inputs)
  plan.apply(place_buffers);
}

}  // namespace opkiln
