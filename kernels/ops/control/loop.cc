// Loop and SequenceMap.
#include "ops/control/iteration.h"
#include "ops/kernel.h"
#include "ops/movement/views.h"
#include "runtime/dry_run.h"

namespace opkiln {
namespace {

constexpr Declaration kLoop{.id = "Loop",
                            .signature = "M? cond? values* -> outputs*:any",
                            .attributes = {"body!:graph"},
                            .classify = doubt_collected_ranks};
constexpr Declaration kSequenceMap{.id = "SequenceMap",
                                   .since = 17,
                                   .signature = "sequence others* -> outputs*:any",
                                   .attributes = {"body!:graph"}};

// The trip number and the condition are scalars, or lists of one if the body says so.
Tensor single(const Program& body, size_t input, ElementType type, void* element) {
  const model::Type* declared = body.input_type(input);
  const bool listed = declared != nullptr && declared->shape.size() == 1;
  return {.kind = Tensor::Kind::kTensor, .type = type, .data = element, .shape = listed ? Shape{1} : Shape{}};
}

bool holds(Step step, const Tensor& condition) {
  require(condition.kind == Tensor::Kind::kTensor && condition.type == kBool && condition.count() == 1,
          "the condition must be one bool");
  return *step.open(condition.as<bool>());
}

// The condition is the first carried value. As in ONNX Runtime, the body's counts even if the node has none.
void loop(Context& context) {
  const int values = context.inputs.count() > 2 ? context.inputs.count() - 2 : 0;
  Iteration iteration(context, 1, 1 + values);
  Program& body = iteration.body();
  const Step step = iteration.step();
  require(static_cast<int>(body.input_count()) == 2 + values &&
              context.outputs.count() <= values + iteration.collected_count(),
          "the body's inputs and outputs do not match the node's");
  const int64_t trips = context.inputs.has(0) ? context.parameters.integer(0) : INT64_MAX;
  bool starts = !context.inputs.has(1) || holds(step, context.inputs.value(1));
  iteration.carry(0, single(body, 1, kBool, &starts));
  for (int i = 0; i < values; ++i) iteration.carry(1 + i, context.inputs.value(2 + i));

  int64_t trip = 0;
  for (; trip < trips && holds(step, iteration.carried(0)); ++trip) {
    require(body.environment().dry_run == nullptr || trip < kMostDryTrips, "too many trips");
    body.bind(0, single(body, 0, kInt64, &trip));
    iteration.run();
  }
  if (trip == 0) {
    body.bind(0, single(body, 0, kInt64, &trip));
    iteration.run_dry();
  }
  for (int i = 0; i < values; ++i) iteration.output_carried(i, 1 + i);
  for (int i = values; i < context.outputs.count(); ++i)
    context.outputs.forward(i, iteration.take_collected(i - values));
}

// Inputs that are tensors go to every trip as they are.
void sequence_map(Context& context) {
  const Step step = context.parameters.read_all();
  Program& body = context.node.subgraph("body");
  require(static_cast<int>(body.input_count()) == context.inputs.count() &&
              static_cast<int>(body.output_count()) == context.outputs.count(),
          "the body's inputs and outputs do not match the node's");
  const Shape& length = sequence_input(context, 0).shape;
  const std::span<Tensor> results = context.memory.arena().array<Tensor>(body.output_count());
  for (size_t i = 0; i < results.size(); ++i) {
    const model::Type* declared = body.output_type(i);
    results[i] = {.kind = Tensor::Kind::kSequence,
                  .type = declared != nullptr ? declared->element : kUndefined,
                  .data = context.memory.table<Tensor>(length[0]),
                  .shape = length};
  }

  for (int64_t trip = 0; trip < length[0]; ++trip) {
    for (int i = 0; i < context.inputs.count(); ++i) {
      const Tensor& value = context.inputs.value(i);
      const bool is_sequence = value.kind == Tensor::Kind::kSequence;
      require(!is_sequence || value.shape == length, "the sequences differ in length");
      if (is_sequence) body.bind(i, value.items()[trip]);
      if (!is_sequence && trip == 0)
        body.bind(i, value.kind == Tensor::Kind::kTensor ? context.inputs.plain(i) : value);
    }
    body.run();
    for (size_t i = 0; i < results.size(); ++i) {
      const Tensor& item = body.output(i);
      if (trip == 0) results[i].type = item.type;
      require(item.kind == Tensor::Kind::kTensor && item.type == results[i].type,
              "the body must give tensors of one type");
      results[i].items()[trip] = deep_copy(step, item, context.memory.arena());
    }
  }
  for (int i = 0; i < context.outputs.count(); ++i) context.outputs.forward(i, results[i]);
}

}  // namespace

OPKILN_KERNEL(Loop, loop);
OPKILN_KERNEL(SequenceMap, sequence_map);

}  // namespace opkiln
