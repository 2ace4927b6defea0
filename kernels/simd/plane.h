#pragma once

#include <cstdint>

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

using PlaneFunction = void (*)(const Plane&);

}  // namespace opkiln
