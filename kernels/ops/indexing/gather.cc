// Operators that pick elements by index.
#include <algorithm>

#include "base/vectorize.h"
#include "ops/indexing/runs.h"
#include "ops/kernel.h"
#include "ops/movement/views.h"
#include "ops/shared/element_size.h"
#include "types/raw.h"

namespace opkiln {
namespace {

constexpr TypeArgument kData = any_input(0, kStorable).always(kIndexes);
constexpr TypeArgument kIndex = input(1, kIndexes).always(kIndexes);

constexpr Declaration kGather{.id = "Gather",
                              .signature = "data indices:int32|int64 -> output",
                              .attributes = {"axis:int"},
                              .arguments = {kData, kIndex}};
constexpr Declaration kGatherElements{.id = "GatherElements",
                                      .since = 11,
                                      .signature = "data indices:int32|int64 -> output",
                                      .attributes = {"axis:int"},
                                      .arguments = {kData, kIndex}};
constexpr Declaration kGatherND{.id = "GatherND",
                                .since = 11,
                                .signature = "data indices:int32|int64 -> output",
                                .attributes = {"batch_dims:int"},
                                .arguments = {kData, kIndex}};
constexpr Declaration kMsGatherND{
    .id = "MsGatherND", .signature = "data indices:int32|int64 -> output", .arguments = {kData, kIndex}};

void require_list(Verdict& verdict) { require(verdict.input(1).rank <= 1, "a condition of several axes"); }

constexpr Declaration kCompress{.id = "Compress",
                                .since = 9,
                                .signature = "input condition:bool -> output",
                                .attributes = {"axis:int"},
                                .arguments = {kData},
                                .classify = require_list};
constexpr Declaration kReverseSequence{.id = "ReverseSequence",
                                       .since = 10,
                                       .signature = "input sequence_lens:int64 -> Y",
                                       .attributes = {"batch_axis:flag time_axis:flag"},
                                       .arguments = {kData}};

// A table of float16 stays as it is, and only its rows in use are widened.
void gather_halves(Context& context, Source<Runs> runs, const Shape& shape) {
  const Source<char> table = context.inputs.table(0, Inputs::kHalves).as<char>();
  const Handle<char> y = context.outputs.make(0, kFloat16, shape).as<char>();
  context.steps.run([=](Step step) {
    char* to = step.open(y);
    for (const Runs::Run run : step.open(runs)->all()) {
      widen(kFloat16, step.open(table) + run.offset / 2, run.bytes / sizeof(float), to);
      to += run.bytes;
    }
  });
}

void gather(Context& context) {
  const Tensor& indexes = index_input(context, 1);
  const Tensor& x = context.inputs.info(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 0));
  const int64_t size = x.shape[axis];
  if (indexes.constancy != Constancy::kVariable && indexes.rank() <= 1 && indexes.count() == 1) {
    const int64_t position = resolve_index(context.parameters.integer(1), size);
    const View all = context.inputs.tensor(0).view();
    const View part = indexes.rank() == 0 ? drop_axis(all, axis, position) : all.slice(axis, position, 1);
    return output_view(context, 0, x, part, Layout::kPlain);
  }

  Shape shape = x.shape;
  shape.erase(axis);
  for (int i = 0; i < indexes.rank(); ++i) shape.insert(axis + i, indexes.shape[i]);
  const int64_t count = indexes.count();
  const Source<Runs> runs =
      Runs::of(context, indexes.constancy, count, [=, bytes = plain_stride(x, axis)](Step step, Runs& found) {
        const Positions positions(step, indexes);
        found.add_each(count, bytes, [=](int64_t i) { return positions.among(size, i) * bytes; });
      });
  constexpr bool kHasHalves = enabled_types(kGather, 0, kRules).contains(kFloat16);
  if (kHasHalves && axis == 0 && context.inputs.has_halves(0)) return gather_halves(context, runs, shape);
  gather_runs(context, runs, context.inputs.table(0), axis, shape);
}

void gather_elements(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor& indexes = index_input(context, 1);
  const IndexedElements all(context, x, indexes);
  const auto gather_rows =
      [=, from = x.as<char>(), to = context.outputs.make(0, x.type, indexes.shape).as<char>(),
       size = stored_size(x.type)](Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
        with_element_size(size, [&](auto bytes) {
          const char* data = step.open(from);
          const int64_t width = all.width();
          for (char* next = step.open(to) + first * width * bytes; first < last; ++first) {
            all.each_in_row(
                step, first, [&](int64_t offset) __attribute__((always_inline)) {
                  std::memcpy(next, data + offset, bytes);
                  next += bytes;
                });
          }
        });
      };
  context.steps.run_parallel(all.rows(), 2 * all.width() + 16, gather_rows);
}

void gather_nd(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  Shape shape;
  const Source<Runs> runs = runs_of_tuples(context, x, index_input(context, 1),
                                           context.attributes.get<int64_t>("batch_dims", 0), shape);
  gather_runs(context, runs, x, 0, shape);
}

void compress(Context& context) {
  require(context.inputs.value(1).type == kBool && context.inputs.value(1).rank() == 1,
          "the condition must be a list of bool");
  const Contents condition = context.parameters.read(1);
  Tensor x = context.inputs.plain(0);
  if (!context.attributes.has("axis")) x.shape = {x.count()};
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 0));
  const std::span<const bool> chosen(condition.as<bool>(),
                                     std::min(context.inputs.value(1).count(), x.shape[axis]));

  Shape shape = x.shape;
  shape[axis] = 0;
  for (const bool is_chosen : chosen) shape[axis] += static_cast<int>(is_chosen);
  const Tensor& y = context.outputs.make(0, x.type, shape);
  if (y.count() == 0) return;
  const auto copy_chosen = [=, from = x.as<char>(), to = y.as<char>(), size = plain_stride(x, axis),
                            count = shape[axis],
                            length = x.shape[axis]](Step step, int64_t first, int64_t last) OPKILN_FLATTEN {
    with_element_size(size, [&](auto bytes) {
      for (char* next = step.open(to) + first * count * bytes; first < last; ++first) {
        const char* part = step.open(from) + first * length * bytes;
        const bool* is_chosen = chosen.data();
        // To copy a small part that is then overwritten costs less than a wrong guess at the branch.
        for (const char* end = next + count * bytes; next != end; part += bytes) {
          if (bytes <= 64 || *is_chosen) std::memcpy(next, part, bytes);
          next += bytes * static_cast<int>(*is_chosen++);
        }
      }
    });
  };
  context.steps.run_parallel(shape.count(0, axis), plain_stride(x, axis - 1) / 4 + 1, copy_chosen);
}

void reverse_sequence(Context& context) {
  const Tensor& x = context.inputs.plain(0);
  const Tensor& lengths = index_input(context, 1);
  const auto time_axis = context.attributes.get<int64_t>("time_axis", 0);
  require(x.rank() >= 2 && (time_axis == 0 || time_axis == 1) &&
              context.attributes.get<int64_t>("batch_axis", 1) == 1 - time_axis,
          "time and batch must be the first two axes");
  const int64_t times = x.shape[static_cast<int>(time_axis)];
  require(lengths.shape == Shape{x.shape[static_cast<int>(1 - time_axis)]}, "each sequence needs one length");

  const int64_t count = x.count() == 0 ? 0 : x.shape.count(0, 2);
  const Source<Runs> runs =
      Runs::of(context, lengths.constancy, count,
               [=, width = x.shape[1], bytes = plain_stride(x, 1)](Step step, Runs& found) {
                 for (int64_t i = 0; i < count; ++i) {
                   int64_t place[] = {i / width, i % width};
                   const int64_t length = Contents(step, lengths).integer(place[1 - time_axis]);
                   require(length >= 0 && length <= times, "a sequence's length is out of range");
                   if (place[time_axis] < length) place[time_axis] = length - 1 - place[time_axis];
                   found.add((place[0] * width + place[1]) * bytes, bytes);
                 }
               });
  gather_runs(context, runs, x, 0, x.shape);
}

}  // namespace

OPKILN_KERNEL(Gather, gather);
OPKILN_KERNEL(GatherElements, gather_elements);
OPKILN_KERNEL(GatherND, gather_nd);
OPKILN_KERNEL(MsGatherND, gather_nd);
OPKILN_KERNEL(Compress, compress);
OPKILN_KERNEL(ReverseSequence, reverse_sequence);

}  // namespace opkiln
