// One loop nest for all kernels that visit tensors element by element: broadcasting arithmetic, reductions
// and every strided copy. It orders and merges the axes once; a kernel supplies only the two inner loops.
#pragma once

#include "runtime/tensor.h"

namespace opkiln {

inline constexpr int kMaxOperands = 4;

// The two innermost loops. Operand 0 is the result. Steps are in bytes.
struct Plane {
  struct Operand {
    char* data;
    int64_t row_step, column_step;
  };

  Operand operands[kMaxOperands];
  int64_t rows, columns;
  const void* parameters;

  template <class T>
  T* row(int operand, int64_t row) const {
    return reinterpret_cast<T*>(operands[operand].data + row * operands[operand].row_step);
  }
  template <class T>
  T& at(int operand, int64_t row, int64_t column) const {
    return *reinterpret_cast<T*>(this->row<char>(operand, row) + column * operands[operand].column_step);
  }
  template <class T>
  bool is_dense(int operand) const {
    return operands[operand].column_step == sizeof(T);
  }
  bool is_repeated(int operand) const { return operands[operand].column_step == 0; }
};

// It may run on any thread, so it must not call `fail`.
using PlaneFunction = void (*)(const Plane&);

class Sweep {
 public:
  // The operands are broadcast to `shape`. A result that is broadcast is visited repeatedly, in order: that
  // is a reduction. `parameters` must outlive the sweep.
  Sweep(const Shape& shape, std::span<const View> operands, PlaneFunction function,
        const void* parameters = nullptr);

  // Broadcasts `from` to the shape of `to`.
  static Sweep copy(const View& to, const View& from);

  void run() const { run(0, extent()); }

  // Parts of the outermost axis may run on different threads, unless that axis is reduced.
  void run(int64_t first, int64_t last) const;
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

  Plane plane_{};
  PlaneFunction function_;
  int64_t elements_;
  int outermost_ = -1;
  Axis axes_[kMaxRank] = {};  // Innermost first.
};

}  // namespace opkiln
