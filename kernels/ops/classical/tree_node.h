#pragma once

#include <cmath>
#include <cstdint>

namespace opkiln {

template <class Real>
struct TreeTest {
  // 0 for a feature that is at most the threshold. Only a row with gaps may hold NaN.
  template <bool kHasGaps>
  uint32_t side(const Real* row) const {
    const Real x = row[feature];
    const auto is_above = static_cast<uint32_t>(!(x <= threshold));
    return kHasGaps ? is_above & (static_cast<uint32_t>(!std::isnan(x)) | missing_side) : is_above;
  }

  bool operator==(const TreeTest&) const = default;

  Real threshold;
  uint32_t feature : 31, missing_side : 1;
};

template <class Real>
struct TreeNode : TreeTest<Real> {
  uint32_t next[2];
};

}  // namespace opkiln
