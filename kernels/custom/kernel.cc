// The one kernel of all custom nodes.
#include "custom/call.h"
#include "runtime/context.h"
#include "runtime/program.h"

namespace opkiln {
namespace {

using Purpose = opkiln_call::Purpose;

// A custom node in one session.
struct Instance {
  const CustomNode* node;
  Environment* environment;
  Arena* scratch;  // For one call, and the text of its strings until the next.
};

// It counts as random, so that it is neither folded nor run on the made-up values of a dry run.
constexpr Declaration kCustom{.id = "", .signature = "", .random = true};
constexpr auto kRecord = [] {
  auto record = make_record<bytes_after_head(kCustom, {})>(kCustom, {});
  record.head.tag = {};  // The server must not find it.
  return record;
}();

std::span<const Tensor> plain_inputs(Context& context) {
  const std::span<Tensor> inputs = context.memory.arena().array<Tensor>(context.inputs.count());
  for (int i = 0; i < context.inputs.count(); ++i) {
    if (!context.inputs.has(i)) continue;
    const bool is_tensor = context.inputs.info(i).kind == Tensor::Kind::kTensor;
    inputs[i] = is_tensor ? context.inputs.plain(i) : context.inputs.value(i);
  }
  return inputs;
}

// The app may take long, or run another session of the model.
void call(const Instance& instance, Purpose purpose, std::span<const Tensor> inputs,
          std::span<Tensor> outputs, Arena& arena) {
  instance.environment->unlock_weights();
  opkiln_call(*instance.node, purpose, outputs, arena).perform(inputs);
}

void with_planned_shapes(Context& context, const Instance& instance, std::span<Tensor> outputs) {
  const std::span<const Tensor> inputs = plain_inputs(context);
  call(instance, Purpose::kShapes, inputs, outputs, context.memory.arena());
  for (int i = 0; i < context.outputs.count(); ++i) {
    Tensor& output = outputs[i];
    output = context.outputs.has(i) ? context.outputs.make(i, output.type, output.shape) : Tensor();
  }
  context.steps.run([instance, inputs, outputs](Step) {
    instance.scratch->rewind({});
    call(instance, Purpose::kContents, inputs, instance.scratch->copy(outputs), *instance.scratch);
  });
}

void with_computed_shapes(Context& context, const Instance& instance, std::span<Tensor> outputs) {
  [[maybe_unused]] const Step now = context.parameters.read_all();
  context.steps.run([instance, inputs = plain_inputs(context), outputs, arena = &context.memory.arena()](
                        Step) { call(instance, Purpose::kContents, inputs, outputs, *arena); });
  for (int i = 0; i < context.outputs.count(); ++i) {
    if (outputs[i].kind != Tensor::Kind::kUnset) context.outputs.forward(i, outputs[i]);
  }
}

void prepare(Context& context) {
  const auto& instance = context.node.detail<Instance>();
  if (!instance.node->is_registered()) fail_unregistered();
  const std::span<Tensor> outputs = context.memory.arena().array<Tensor>(context.outputs.count());
  (instance.node->registered.shape != nullptr ? with_planned_shapes : with_computed_shapes)(context, instance,
                                                                                            outputs);
}

constexpr Kernel kKernel = {.record = &kRecord.head, .prepare = prepare};

}  // namespace

void adopt_custom_node(Operation& operation, Environment& environment) {
  const CustomNode& node = custom_node(*environment.weights, *operation.node);
  operation.node = &node.renamed;
  operation.kernel = &kKernel;
  operation.detail = &environment.arena.make(Instance{&node, &environment, &environment.arena.child()});
}

}  // namespace opkiln
