// Gathering and scattering by indexes. An operator turns its indexes into runs of bytes, once if they are
// constant; neighbours merge, so indexes that spell out a slice cost no more than copying it.
#pragma once

#include "runtime/context.h"

namespace opkiln {

class Runs {
 public:
  struct Run {
    int64_t offset, bytes;
  };

  // The runs that `find(Step, Runs&)` adds, `most` at most. `from` is the constancy of what it opens.
  template <class Find>
  static Source<Runs> of(Context& context, Constancy from, int64_t most, const Find& find) {
    return record(context, from, most, context.memory.keep(find));
  }

  // Adds the runs of `bytes` each that `find(add)` names, by calls of `add(offset)`.
  template <class Find>
  [[gnu::flatten]] void add_all(int64_t bytes, const Find& find) {
    Run* next = runs_ + count_;
    int64_t end = count_ > 0 ? next[-1].offset + next[-1].bytes : -1;
    find([&](int64_t offset) __attribute__((always_inline)) {
      if (offset == end) {
        next[-1].bytes += bytes;
      } else {
        *next++ = {offset, bytes};
      }
      end = offset + bytes;
    });
    count_ = next - runs_;
  }

  // The same for `count` runs, each at `offset_of(i)`.
  template <class OffsetOf>
  [[gnu::flatten]] void add_each(int64_t count, int64_t bytes, const OffsetOf& offset_of) {
    add_all(bytes, [&](const auto& add) {
      for (int64_t i = 0; i < count; ++i) add(offset_of(i));
    });
  }

  void add(int64_t offset, int64_t bytes);

  std::span<const Run> all() const { return {runs_, count_}; }

  // Between the runs of `data` and a dense array.
  void gather(char* dense, const char* data) const;
  void scatter(char* data, const char* dense) const;

 private:
  static Source<Runs> record(Context& context, Constancy constancy, int64_t most,
                             FunctionRef<void(Step, Runs&)> find);

  Run* runs_;
  size_t count_;
};

// Input `index`, which must be int32 or int64.
const Tensor& index_input(Context& context, int index);

// resolve_index(), without a call for the usual index.
[[gnu::always_inline]] inline int64_t resolved_index(int64_t size, int64_t index) {
  const bool is_plain = static_cast<uint64_t>(index) < static_cast<uint64_t>(size);
  return __builtin_expect(is_plain, true) ? index : resolve_index(index, size);
}

// The contents of such an input.
class Positions {
 public:
  Positions(Step step, const Tensor& indexes)
      : data_(step.open(indexes.data)), is_wide_(indexes.type == kInt64) {}

  // Index `i`, resolved.
  [[gnu::always_inline]] int64_t among(int64_t size, int64_t i) const {
    return resolved_index(
        size, is_wide_ ? static_cast<const int64_t*>(data_)[i] : static_cast<const int32_t*>(data_)[i]);
  }

 private:
  const void* data_;
  bool is_wide_;
};

// Where the indexes of GatherElements and ScatterElements point in the plain tensor `data`.
class IndexedElements {
 public:
  IndexedElements(const Context& context, const Tensor& data, const Tensor& indexes);

  int64_t width() const { return indexes_.shape.back(); }
  int64_t rows() const { return width() == 0 ? 0 : indexes_.count() / width(); }

  // Calls `visit(offset)` for each index of a row, with its element's offset in bytes.
  template <class Visitor>
  [[gnu::always_inline]] void each_in_row(Step step, int64_t row, const Visitor& visit) const {
    indexes_.type == kInt64 ? each_of<int64_t>(step, row, visit) : each_of<int32_t>(step, row, visit);
  }

 private:
  template <class Index, class Visitor>
  [[gnu::always_inline]] void each_of(Step step, int64_t row, const Visitor& visit) const {
    const int64_t count = width(), apart = strides_.back(), size = size_, stride = stride_;
    int64_t start = start_of(row);
#pragma GCC unroll 4
    for (const Index index : std::span(step.open(indexes_.as<Index>()) + row * count, count)) {
      visit(start + resolved_index(size, index) * stride);
      start += apart;
    }
  }

  int64_t start_of(int64_t row) const;

  Tensor indexes_;
  Shape strides_;          // Of the data, with 0 for the axis.
  int64_t size_, stride_;  // Of the axis.
};

// The same as runs.
Source<Runs> runs_of_elements(Context& context, const Tensor& data, const Tensor& indexes);

// The same for GatherND and ScatterND. `selected` becomes the shape of the dense array.
Source<Runs> runs_of_tuples(Context& context, const Tensor& data, const Tensor& indexes, int64_t batch_axes,
                            Shape& selected);

// Sets output 0 from the same runs of each block of `data`; the axes before `axis` number the blocks.
void gather_runs(Context& context, Source<Runs> runs, const Tensor& data, int axis, const Shape& shape);

// The bytes from one position of `axis` to the next, in a plain tensor.
inline int64_t plain_stride(const Tensor& tensor, int axis) {
  return tensor.shape.count(axis + 1, tensor.rank()) * stored_size(tensor.type);
}

}  // namespace opkiln
