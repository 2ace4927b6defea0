// Sequences and optionals. A tensor is copied once, as it enters a sequence; from then on it is shared.
#include <algorithm>

#include "ops/kernel.h"
#include "ops/movement/views.h"

namespace opkiln {
namespace {

void classify_split(Verdict& verdict) {
  if (verdict.has_input(1) && verdict.input(1).rank <= 0 && !verdict.attributes.flag("keepdims", true))
    verdict.needs_revision(2, "keepdims=0 beside a single split");
}

constexpr Declaration kSequenceEmpty{
    .id = "SequenceEmpty", .since = 11, .signature = "-> output:dtype|float", .attributes = {"dtype:int"}};
constexpr Declaration kSequenceConstruct{
    .id = "SequenceConstruct", .since = 11, .signature = "first others* -> sequence"};
constexpr Declaration kSequenceInsert{
    .id = "SequenceInsert", .since = 11, .signature = "sequence tensor position? -> result"};
constexpr Declaration kSequenceErase{
    .id = "SequenceErase", .since = 11, .signature = "sequence position? -> result"};
constexpr Declaration kSequenceAt{
    .id = "SequenceAt", .since = 11, .signature = "sequence position -> tensor"};
constexpr Declaration kSequenceLength{
    .id = "SequenceLength", .since = 11, .signature = "sequence -> length:int64"};
constexpr Declaration kSplitToSequence{.id = "SplitToSequence",
                                       .since = 11,
                                       .signature = "input split? -> sequence",
                                       .attributes = {"axis:int keepdims:flag"},
                                       .classify = classify_split};
constexpr Declaration kConcatFromSequence{.id = "ConcatFromSequence",
                                          .since = 11,
                                          .signature = "sequence -> result",
                                          .attributes = {"axis!:int new_axis:flag"}};
constexpr Declaration kOptional{
    .id = "Optional", .since = 15, .signature = "input? -> output", .attributes = {"type:type"}};
constexpr Declaration kOptionalHasElement{
    .id = "OptionalHasElement", .since = 15, .signature = "input? -> output:bool"};
constexpr Declaration kOptionalGetElement{.id = "OptionalGetElement", .since = 15};

using Kind = Tensor::Kind;

Tensor make_item(Context& context, ElementType type, const View& source) {
  Tensor item = {.kind = Kind::kTensor, .type = type, .shape = source.shape};
  item.data = context.memory.arena().allocate_uninitialized(item.bytes(), 1);
  context.steps.copy(item.view(), source);
  return item;
}

Tensor item_from_input(Context& context, int index, ElementType type) {
  const Tensor& x = context.inputs.tensor(index);
  if (x.type != type) fail("a sequence of %s cannot hold %s", name_of(type), name_of(x.type));
  return make_item(context, type, x.view());
}

void sequence_empty(Context& context) {
  const ElementType type =
      element_type(context.attributes.get<int64_t>("dtype", static_cast<int64_t>(kFloat)));
  require(kStorable.contains(type), "dtype names no type that a tensor can have");
  context.outputs.make_sequence(0, type, 0);
}

void sequence_construct(Context& context) {
  const ElementType type = context.inputs.value(0).type;
  const std::span<Tensor> items = context.outputs.make_sequence(0, type, context.inputs.count());
  for (int i = 0; i < context.inputs.count(); ++i) items[i] = item_from_input(context, i, type);
}

void sequence_insert(Context& context) {
  Tensor sequence = sequence_input(context, 0);
  const std::span<const Tensor> before = sequence.items();
  const int64_t length = std::ssize(before);
  int64_t position = context.inputs.has(2) ? context.parameters.integer(2) : length;
  if (position != length) position = resolve_index(position, length, "position");
  const Tensor item = item_from_input(context, 1, sequence.type);

  if (position == length && sequence.spare > 0 && sequence.items().data()[length].kind == Kind::kUnset) {
    sequence.items().data()[length] = item;
    ++sequence.shape[0];
    --sequence.spare;
    return context.outputs.forward(0, sequence);
  }
  const std::span<Tensor> items = context.outputs.make_sequence(0, sequence.type, length + 1);
  for (int64_t i = 0; i < length; ++i) items[i < position ? i : i + 1] = before[i];
  items[position] = item;
}

void sequence_erase(Context& context) {
  const Tensor& sequence = sequence_input(context, 0);
  const int64_t length = sequence.shape[0];
  const int64_t position =
      resolve_index(context.inputs.has(1) ? context.parameters.integer(1) : -1, length, "position");
  const std::span<Tensor> items = context.outputs.make_sequence(0, sequence.type, length - 1);
  for (int64_t i = 0; i < length - 1; ++i) items[i] = sequence.items()[i < position ? i : i + 1];
}

void sequence_at(Context& context) {
  const std::span<const Tensor> items = sequence_input(context, 0).items();
  context.outputs.forward(0,
                          items[resolve_index(context.parameters.integer(1), std::ssize(items), "position")]);
}

void sequence_length(Context& context) {
  output_constant(context, kInt64, {}, sequence_input(context, 0).shape.begin());
}

// The split is a list of sizes, or one size for all the parts but the last.
void split_to_sequence(Context& context) {
  const Tensor& x = context.inputs.tensor(0);
  const int axis = x.shape.axis(context.attributes.get<int64_t>("axis", 0));
  const int64_t total = x.shape[axis];
  const bool listed = context.inputs.has(1) && context.inputs.value(1).rank() > 0;
  const std::span<const int64_t> sizes = context.parameters.integers("split", 1);
  const int64_t each = listed || sizes.empty() ? 1 : sizes[0];
  require(each > 0, "split must be positive");
  if (listed) check_split(sizes, total);
  // ONNX ignores keepdims beside any split. PyTorch's unbind relies on ONNX Runtime, which heeds it here.
  const bool keeps_axis = listed || each != 1 || context.attributes.flag("keepdims", true);

  const int64_t count = listed ? std::ssize(sizes) : total / each + (total % each != 0 ? 1 : 0);
  const std::span<Tensor> items = context.outputs.make_sequence(0, x.type, count);
  for (int64_t i = 0, start = 0; i < count; ++i) {
    const int64_t size = listed ? sizes[i] : std::min(each, total - start);
    items[i] = make_item(context, x.type,
                         keeps_axis ? x.view().slice(axis, start, size) : drop_axis(x.view(), axis, i));
    start += size;
  }
}

void concat_from_sequence(Context& context) {
  const std::span<const Tensor> items = sequence_input(context, 0).items();
  const auto axis = context.attributes.required<int64_t>("axis");
  if (!context.attributes.flag("new_axis")) return concatenate(context, items, axis);
  const std::span<Tensor> parts = context.memory.arena().array<Tensor>(items.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    require(items[i].shape == items[0].shape, "tensors of different shapes cannot be stacked");
    parts[i] = items[i];
    parts[i].shape.insert(static_cast<int>(resolve_index(axis, items[i].rank() + 1, "axis")), 1);
  }
  concatenate(context, parts, axis);
}

void optional(Context& context) {
  context.outputs.forward(
      0, context.inputs.has(0) ? context.inputs.value(0) : Tensor{.kind = Kind::kEmptyOptional});
}

void optional_has_element(Context& context) {
  const bool has_element = context.inputs.has(0) && context.inputs.value(0).kind != Kind::kEmptyOptional;
  output_constant(context, kBool, {}, &has_element);
}

void optional_get_element(Context& context) {
  require(context.inputs.value(0).kind != Kind::kEmptyOptional, "the optional is empty");
  context.outputs.forward(0, context.inputs.value(0));
}

}  // namespace

OPKILN_KERNEL(SequenceEmpty, sequence_empty);
OPKILN_KERNEL(SequenceConstruct, sequence_construct);
OPKILN_KERNEL(SequenceInsert, sequence_insert);
OPKILN_KERNEL(SequenceErase, sequence_erase);
OPKILN_KERNEL(SequenceAt, sequence_at);
OPKILN_KERNEL(SequenceLength, sequence_length);
OPKILN_KERNEL(SplitToSequence, split_to_sequence);
OPKILN_KERNEL(ConcatFromSequence, concat_from_sequence);
OPKILN_KERNEL(Optional, optional);
OPKILN_KERNEL(OptionalHasElement, optional_has_element);
OPKILN_KERNEL(OptionalGetElement, optional_get_element);

}  // namespace opkiln
