// One call of a custom operator's kernel: its inputs and outputs as values.
#include <algorithm>
#include <cstdlib>

#include "api/values.h"
#include "custom/call.h"
#include "onnxruntime_api/custom/custom_op.h"
#include "onnxruntime_api/holders.h"
#include "types/raw.h"

namespace opkiln::onnxruntime {

// A value of type 0 is absent, or not made yet.
struct KernelContext {
  const CustomOp& op;
  const KernelInfo& node;
  opkiln_call& call;
  std::span<Value> inputs;
  std::span<Value*> outputs;  // The node's, and any further ones that the operator has.
};

namespace {

// The last of an operator's inputs or outputs may stand for any number.
int input_type(const CustomOp& op, size_t index) {
  return to_onnx(op.input_type(&op, std::min(index, op.input_count(&op) - 1)));
}

// One that the operator leaves open is as the model declares it, or like its first input of an open type.
int output_type(const KernelContext& context, size_t index) {
  const CustomOp& op = context.op;
  int type = to_onnx(op.output_type(&op, std::min(index, op.output_count(&op) - 1)));
  if (type == 0 && index < context.node.output_count) type = context.node.outputs[index].type;
  for (size_t i = 0; type == 0 && i < context.inputs.size(); ++i) {
    if (input_type(op, i) == 0) type = context.inputs[i].info.type;
  }
  return type;
}

Status* GetInputCount(const KernelContext* context, size_t* out) {
  return answer(out, context->inputs.size());
}
Status* GetOutputCount(const KernelContext* context, size_t* out) {
  return answer(out, context->node.output_count);
}

Status* GetInput(const KernelContext* context, size_t index, const Value** out) {
  const bool is_there = index < context->inputs.size() && context->inputs[index].info.type != 0;
  return answer(out, is_there ? &context->inputs[index] : nullptr);
}

// Numbers are computed in place. Strings, and what the node does not take, get a value of their own.
Status* GetOutput(KernelContext* context, size_t index, const int64_t* dims, size_t rank, Value** out) {
  if (index >= context->outputs.size() || context->op.output_count(&context->op) == 0)
    return answer(out, nullptr);
  Value*& value = context->outputs[index];
  if (value != nullptr) {
    const bool is_same = std::equal(dims, dims + rank, value->info.dims, value->info.dims + value->info.rank);
    return is_same ? answer(out, value)
                   : complain(Code::kInvalidArgument, "output %zu has another shape", index);
  }
  const int type = output_type(*context, index);
  Status* status = nullptr;
  if (type == OPKILN_STRING || index >= context->node.output_count) {
    status = CreateTensorAsOrtValue(default_allocator(), dims, rank, from_onnx(type), &value);
  } else if (void* data = context->call.make(index, {nullptr, type, static_cast<int32_t>(rank), dims})) {
    status = CreateTensorWithDataAndDeleterAsOrtValue(nullptr, data, SIZE_MAX, dims, rank, from_onnx(type),
                                                      &value);
  } else {
    status = complain(Code::kFail, "output %zu cannot be made", index);
  }
  *out = value;
  return status;
}

Status* GetAllocator(const KernelContext*, const MemoryInfo*, Allocator** out) {
  return answer(out, default_allocator());
}

Status* GetScratchBuffer(const KernelContext*, const MemoryInfo*, size_t bytes, void** out) {
  *out = bytes != 0 ? os::allocate(bytes) : nullptr;
  return *out == nullptr && bytes != 0 ? out_of_memory() : nullptr;
}

Status* GetStream(const KernelContext*, void** out) { return answer(out, nullptr); }

Status* ParallelFor(const KernelContext*, void (*work)(void*, size_t), size_t count, size_t, void* data) {
  return catching([&] {
    for (size_t i = 0; i < count; ++i) work(data, i);
    return ignore();
  });
}

Status* call_kernel(const Overload& overload, KernelContext& context) {
  const CustomOp& op = *overload.op;
  if (op.version >= CustomOp::kHasStatuses && op.compute_v2 != nullptr)
    return op.compute_v2(overload.kernel, &context);
  op.compute(overload.kernel, &context);
  return nullptr;
}

}  // namespace

Status* check_inputs(const CustomOp& op, const opkiln_tensor* inputs, size_t count) {
  const size_t listed = op.input_count(&op);
  const auto characteristic = [&](size_t index) {
    return op.version >= CustomOp::kHasCharacteristics ? op.input_characteristic(&op, index)
                                                       : CustomOp::kRequired;
  };
  if (count > listed && (listed == 0 || characteristic(listed - 1) != CustomOp::kVariadic))
    return complain(Code::kFail, "it has %zu inputs, and its operator takes %zu", count, listed);
  for (size_t i = 0; i < std::max(count, listed); ++i) {
    if (i >= count || inputs[i].name == nullptr) {
      if (i < listed && characteristic(i) == CustomOp::kRequired)
        return complain(Code::kFail, "input %zu is missing", i);
    } else if (holds_values(inputs[i])) {
      return complain(Code::kFail, "input %zu is not a tensor", i);
    } else if (const int wanted = input_type(op, i);
               wanted != 0 && inputs[i].type != 0 && inputs[i].type != wanted) {
      return complain(Code::kFail, "input %zu is %s, and its operator takes %s", i,
                      name_of(element_type(inputs[i].type)), name_of(element_type(wanted)));
    }
  }
  return nullptr;
}

Status* compute(const Overload& overload, const KernelInfo& node, const opkiln_tensor* inputs,
                opkiln_call& call) {
  const size_t output_count = std::max(node.output_count, overload.op->output_count(overload.op));
  auto* values = static_cast<Value*>(
      std::calloc(1, node.input_count * sizeof(Value) + output_count * sizeof(void*) + 1));
  if (values == nullptr) return out_of_memory();
  KernelContext context = {*overload.op,
                           node,
                           call,
                           {values, node.input_count},
                           {reinterpret_cast<Value**>(values + node.input_count), output_count}};
  for (size_t i = 0; i < node.input_count; ++i) {
    const opkiln_tensor& input = inputs[i];
    values[i] = {.info = {.type = input.type}, .bytes = input.bytes, .data = const_cast<void*>(input.data)};
    SetDimensions(&values[i].info, input.dims, input.rank);
    values[i].count = element_count(values[i].info);
  }

  Status* status = catching([&] { return call_kernel(overload, context); });
  for (size_t i = 0; i < output_count; ++i) {
    Value* value = context.outputs[i];
    if (status == nullptr && value != nullptr && value->info.type == OPKILN_STRING && i < node.output_count) {
      const opkiln_tensor strings = tensor_of(*value);
      call.set(i, &strings);
    }
    ReleaseValue(value);
  }
  std::free(values);
  return status;
}

void add_kernel_contexts(Table& table) {
  table.set(88, GetInputCount);
  table.set(89, GetOutputCount);
  table.set(90, GetInput);
  table.set(91, GetOutput);
  table.set(193, GetStream);  // KernelContext_GetGPUComputeStream
  table.set(253, GetAllocator);
  table.set(274, ParallelFor);
  table.set(277, GetScratchBuffer);
  table.set(423, GetStream);  // KernelContext_GetSyncStream
}

}  // namespace opkiln::onnxruntime
