#include "ops/control/iteration.h"
#include "ops/kernel.h"
#include "ops/movement/views.h"

namespace opkiln {
namespace {

constexpr Declaration kScan{
    .id = "Scan",
    .since = 8,
    .signature = "inputs* -> outputs*:any",
    .attributes = {"body!:graph directions:ints num_scan_inputs!:int scan_input_axes:ints "
                   "scan_input_directions:ints scan_output_axes:ints scan_output_directions:ints"},
    .classify = doubt_collected_ranks};

// An input whose slices along an axis go to the body, one in each trip.
struct Scanned {
  Tensor slice;  // What the body reads.
  View view;
  int axis;
  bool reversed;
};

// One entry of an attribute that lists a number for each of `count` inputs or outputs; 0 if it is absent.
int64_t entry(const Context& context, const char* attribute, int index, int count) {
  const std::span<const int64_t> entries = context.attributes.list<int64_t>(attribute);
  if (!entries.empty() && std::ssize(entries) != count)
    fail("attribute %s needs %d values", attribute, count);
  return entries.empty() ? 0 : entries[index];
}

// Without trips, the body has a dry run on zeros.
void run_trips(Context& context, Iteration& iteration, std::span<Scanned> inputs, int64_t trips) {
  Program& body = iteration.body();
  size_t index = body.input_count() - inputs.size();
  for (Scanned& input : inputs) {
    Tensor& slice = input.slice;
    slice.kind = Tensor::Kind::kTensor;
    slice.shape = input.view.shape;
    slice.shape.erase(input.axis);
    slice.data = context.memory.arena().allocate(slice.bytes(), 1);
    body.bind(index++, slice);
  }
  if (trips == 0) return iteration.run_dry();
  for (int64_t trip = 0; trip < trips; ++trip) {
    for (const Scanned& input : inputs) {
      const View part = drop_axis(input.view, input.axis, input.reversed ? trips - 1 - trip : trip);
      Sweep::copy(input.slice.view(), part).run(iteration.step());
    }
    iteration.run();
  }
}

int64_t common_length(std::span<const Scanned> inputs) {
  const int64_t length = inputs[0].view.shape[inputs[0].axis];
  for (const Scanned& input : inputs)
    require(input.view.shape[input.axis] == length, "the scanned inputs differ in length");
  return length;
}

void scan_once(Context& context, Iteration& iteration, std::span<Scanned> inputs, int states) {
  const auto count = static_cast<int>(inputs.size());
  for (int i = 0; i < states; ++i) iteration.carry(i, context.inputs.tensor(i));
  for (int i = 0; i < count; ++i) {
    const Tensor& x = context.inputs.tensor(states + i);
    inputs[i] = {{.type = x.type},
                 x.view(),
                 x.shape.axis(entry(context, "scan_input_axes", i, count)),
                 entry(context, "scan_input_directions", i, count) != 0};
  }
  run_trips(context, iteration, inputs, common_length(inputs));

  for (int i = 0; i < states; ++i) iteration.output_carried(i, i);
  const int collected = iteration.collected_count();
  for (int i = 0; i < collected; ++i) {
    context.outputs.forward(
        states + i, iteration.take_collected(i, entry(context, "scan_output_axes", i, collected),
                                             entry(context, "scan_output_directions", i, collected) != 0));
  }
}

// One sample of an input whose first axis is the batch.
Tensor sample_of(Context& context, int index, int64_t sample, int64_t batch) {
  Tensor x = context.inputs.plain(index);
  require(x.rank() > 0 && x.shape[0] == batch, "the inputs differ in batch size");
  const View part = drop_axis(x.view(), 0, sample);
  x.data = part.data;
  x.shape = part.shape;
  return x;
}

// Opset 8 has a batch axis, and a length for each sample in input 0.
void scan_batch(Context& context, Iteration& iteration, std::span<Scanned> inputs, int states) {
  const auto count = static_cast<int>(inputs.size());
  const int64_t batch = context.inputs.tensor(1).shape[0];
  require(batch > 0, "the batch is empty");
  require(!context.inputs.has(0) || context.inputs.value(0).shape == Shape{batch},
          "each sample needs one length");
  const int outputs = states + iteration.collected_count();
  auto* samples = context.memory.table<Tensor>(Shape{outputs, batch}.count());
  for (int64_t sample = 0; sample < batch; ++sample) {
    for (int i = 0; i < states; ++i) iteration.carry(i, sample_of(context, 1 + i, sample, batch));
    for (int i = 0; i < count; ++i) {
      const Tensor x = sample_of(context, 1 + states + i, sample, batch);
      inputs[i] = {{.type = x.type}, x.view(), x.shape.axis(0), entry(context, "directions", i, count) != 0};
    }
    const int64_t longest = common_length(inputs);
    const int64_t trips =
        context.inputs.has(0) ? Contents(iteration.step(), context.inputs.plain(0)).integer(sample) : longest;
    require(trips >= 0 && trips <= longest, "a sequence's length is out of range");
    run_trips(context, iteration, inputs, trips);
    for (int i = 0; i < outputs; ++i) {
      Tensor& result = samples[i * batch + sample];
      result = i < states ? deep_copy(iteration.step(), iteration.carried(i), context.memory.arena())
                          : iteration.take_collected(i - states, 0, false, longest);
      require(result.kind == Tensor::Kind::kTensor, "a state must be a tensor");
    }
  }
  for (int i = 0; i < outputs; ++i) {
    context.outputs.forward(i, stack(iteration.step(), std::span(samples + i * batch, batch), 0, false, batch,
                                     context.memory.arena()));
  }
}

void scan(Context& context) {
  const bool batched = context.version < 9;
  const int given = context.inputs.count() - (batched ? 1 : 0);
  const auto scanned = context.attributes.required<int64_t>("num_scan_inputs");
  require(scanned > 0 && scanned <= given, "num_scan_inputs is out of range");
  const int states = given - static_cast<int>(scanned);
  Iteration iteration(context, 0, states);
  require(static_cast<int>(iteration.body().input_count()) == given,
          "the body's inputs do not match the node's");
  (batched ? scan_batch : scan_once)(context, iteration, context.memory.arena().array<Scanned>(scanned),
                                     states);
}

}  // namespace

OPKILN_KERNEL(Scan, scan);

}  // namespace opkiln
