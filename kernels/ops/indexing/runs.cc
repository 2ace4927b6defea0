#include "ops/indexing/runs.h"

#include <utility>

#include "base/failure.h"

namespace opkiln {
namespace {

// Unrelated indexes leave runs of one element, for which a call would cost several times the move.
[[gnu::always_inline]] inline void move_bytes(char* to, const char* from, int64_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace

Source<Runs> Runs::record(Context& context, Constancy constancy, int64_t most,
                          FunctionRef<void(Step, Runs&)> find) {
  const Handle<Runs> result = context.memory.scratch<Runs>(1);
  const Handle<Run> room =
      constancy == Constancy::kVariable
          ? context.memory.temporary<Run>(most)
          : static_cast<Run*>(context.memory.arena().allocate_uninitialized(most, sizeof(Run)));
  context.steps.run_on_change(constancy, [=](Step step) {
    Runs& runs = *step.open(result);
    runs.runs_ = step.open(room);
    runs.count_ = 0;
    find(step, runs);
  });
  return result;
}

void Runs::add(int64_t offset, int64_t bytes) {
  add_each(1, bytes, [=](int64_t) { return offset; });
}

void Runs::gather(char* dense, const char* data) const {
  for (const Run run : all()) {
    move_bytes(dense, data + run.offset, run.bytes);
    dense += run.bytes;
  }
}

void Runs::scatter(char* data, const char* dense) const {
  for (const Run run : all()) {
    move_bytes(data + run.offset, dense, run.bytes);
    dense += run.bytes;
  }
}

const Tensor& index_input(Context& context, int index) {
  const Tensor& indexes = context.inputs.plain(index);
  if (!kIndexes.contains(indexes.type)) fail("indexes cannot be of type %s", name_of(indexes.type));
  return indexes;
}

IndexedElements::IndexedElements(const Context& context, const Tensor& data, const Tensor& indexes)
    : indexes_(indexes), strides_(data.view().strides) {
  const int axis = data.shape.axis(context.attributes.get<int64_t>("axis", 0));
  bool fits = indexes.rank() == data.rank();
  for (int i = 0; fits && i < data.rank(); ++i) fits = i == axis || indexes.shape[i] <= data.shape[i];
  if (!fits) fail("indexes of shape %s do not fit %s", indexes.shape.text().chars, data.shape.text().chars);
  size_ = data.shape[axis];
  stride_ = std::exchange(strides_[axis], 0);
}

int64_t IndexedElements::start_of(int64_t row) const {
  int64_t offset = 0;
  for (int axis = indexes_.rank() - 2; axis >= 0; row /= indexes_.shape[axis--])
    offset += row % indexes_.shape[axis] * strides_[axis];
  return offset;
}

Source<Runs> runs_of_elements(Context& context, const Tensor& data, const Tensor& indexes) {
  return Runs::of(
      context, indexes.constancy, indexes.count(),
      [all = IndexedElements(context, data, indexes), size = stored_size(data.type)](Step step, Runs& runs) {
        runs.add_all(size, [&](const auto& add) {
          for (int64_t row = 0, rows = all.rows(); row < rows; ++row) all.each_in_row(step, row, add);
        });
      });
}

Source<Runs> runs_of_tuples(Context& context, const Tensor& data, const Tensor& indexes, int64_t batch_axes,
                            Shape& selected) {
  const int64_t length = indexes.shape.back();
  const int first = static_cast<int>(batch_axes);
  if (batch_axes < 0 || batch_axes >= indexes.rank() || batch_axes + length > data.rank() ||
      indexes.shape.slice(0, first) != data.shape.slice(0, first)) {
    fail("indexes of shape %s do not fit %s", indexes.shape.text().chars, data.shape.text().chars);
  }
  const int last = first + static_cast<int>(length);
  selected = indexes.shape.slice(0, indexes.rank() - 1);
  const int64_t tuples = selected.count();
  const int64_t per_batch = selected.count(first, selected.rank());
  for (int axis = last; axis < data.rank(); ++axis) selected.push(data.shape[axis]);

  return Runs::of(context, indexes.constancy, tuples,
                  [=, bytes = plain_stride(data, last - 1)](Step step, Runs& runs) {
                    const Positions positions(step, indexes);
                    for (int64_t done = 0; done < tuples; done += per_batch) {
                      runs.add_each(per_batch, bytes, [&, batch = done / per_batch](int64_t i) {
                        int64_t position = batch, next = (done + i) * length;
                        for (int axis = first; axis < last; ++axis)
                          position = position * data.shape[axis] + positions.among(data.shape[axis], next++);
                        return position * bytes;
                      });
                    }
                  });
}

void gather_runs(Context& context, Source<Runs> runs, const Tensor& data, int axis, const Shape& shape) {
  const Tensor& result = context.outputs.make(0, data.type, shape);
  if (result.count() == 0) return;
  const int64_t to_step = plain_stride(result, axis - 1);
  const int64_t from_step = plain_stride(data, axis - 1);
  context.steps.run_parallel(
      shape.count(0, axis), to_step / 8 + 1,
      [=, to = result.as<char>(), from = data.as<char>()](Step step, int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i)
          step.open(runs)->gather(step.open(to) + i * to_step, step.open(from) + i * from_step);
      });
}

}  // namespace opkiln
