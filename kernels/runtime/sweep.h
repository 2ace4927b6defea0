// One loop nest for all kernels that visit tensors element by element: broadcasting arithmetic, reductions
// and every strided copy. It orders and merges the axes once; a kernel supplies only the two inner loops.
#pragma once

#include "runtime/tensor.h"
#include "simd/plane.h"

namespace opkiln {

class Sweep {
 public:
  // The operands are broadcast to `shape`. A result that is broadcast is visited repeatedly, in order: that
  // is a reduction. `parameters` must outlive the sweep.
  Sweep(const Shape& shape, std::span<const View> operands, PlaneFunction function,
        const void* parameters = nullptr);

  // Broadcasts `from` to the shape of `to`.
  static Sweep copy(const View& to, const View& from);

  void run(Step step) const { run(step, 0, extent()); }

  // Parts of the outermost axis may run on different threads, unless that axis is reduced.
  void run(Step step, int64_t first, int64_t last) const;
  int64_t extent() const { return axes_[outermost_].size; }
  bool is_divisible() const { return axes_[outermost_].steps[0] != 0; }
  int64_t elements() const { return elements_; }

 private:
  struct Axis {
    int64_t size;
    int64_t steps[kMaxOperands];
  };

  void insert(const Axis& axis, int leader);
  void merge();
  void descend(int axis, Plane plane, int64_t size) const;

  Plane plane_{};  // Without its addresses.
  Handle<char> data_[kMaxOperands];
  PlaneFunction function_;
  int64_t elements_;
  int outermost_ = -1;
  Axis axes_[kMaxRank] = {};  // Innermost first.
};

}  // namespace opkiln
