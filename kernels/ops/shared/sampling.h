// Reading a channels-last image between its pixels, all channels at once.
#pragma once

#include <cmath>
#include <span>

#include "ops/shared/lanes.h"

namespace opkiln {

template <class T>
struct Tap {
  int64_t offset;  // In elements.
  T weight;
};

// The taps of one sample, built up an axis at a time.
template <class T, int kMaxTaps>
class Sample {
 public:
  explicit Sample(T weight = 1) { taps_[0] = {0, weight}; }

  // Replaces each tap by its products with the taps along a further axis, of which there may be none.
  void extend(const Tap<T>* along, int count) {
    for (int i = count - 1; i >= 0; --i) {
      for (int j = 0; j < count_; ++j) {
        taps_[i * count_ + j] = {taps_[j].offset + along[i].offset, taps_[j].weight * along[i].weight};
      }
    }
    count_ *= count;
  }

  // Linear interpolation along an axis, with zeros outside it.
  void extend_linearly(T place, int64_t size, int64_t stride) {
    Tap<T> along[2];
    int count = 0;
    if (place > -1 && place < static_cast<T>(size)) {
      const T below = std::floor(place);
      const auto index = static_cast<int64_t>(below);
      if (index >= 0 && index < size) along[count++] = {index * stride, 1 - (place - below)};
      if (index + 1 < size) along[count++] = {(index + 1) * stride, place - below};
    }
    extend(along, count);
  }

  // Combines the weighted pixels, from `identity` on, and hands the outcome to `finish(at, value)`.
  template <class Combine, class Finish>
  void fold(const T* x, int64_t channels, T identity, const Combine& combine, const Finish& finish) const {
    lanes::fold_rows(
        channels, identity,
        [&](const auto& visit) {
          for (const Tap<T>& tap : std::span(taps_, count_)) visit(tap);
        },
        [&](auto at, auto so_far, const Tap<T>& tap) {
          return combine(so_far, at.load(x + tap.offset) * tap.weight);
        },
        finish);
  }

  void read(const T* x, int64_t channels, T* y) const {
    fold(x, channels, 0, lanes::kPlus, [=](auto at, auto sum) { at.store(y, sum); });
  }

 private:
  int count_ = 1;
  Tap<T> taps_[kMaxTaps];
};

// Keys's cubic convolution, at a distance that is not negative.
template <class T>
T cubic_weight(T x, T a) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

}  // namespace opkiln
