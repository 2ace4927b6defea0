// ONNX Runtime's custom operators, on top of ours.
#pragma once

#include "include/opkiln_operators.h"
#include "onnxruntime_api/table.h"

namespace opkiln::onnxruntime {

struct KernelContext;

// An OrtKernelInfo is our description of the node, which lasts as long as the kernel.
using KernelInfo = opkiln_node;

// OrtCustomOp, as far as we read it. One of an older version ends sooner.
struct CustomOp {
  enum Characteristic : int { kRequired, kOptional, kVariadic };
  static constexpr uint32_t kHasCharacteristics = 8, kHasStatuses = 16, kHasOpsets = 17;  // Versions.

  uint32_t version;
  void* (*create)(const CustomOp*, const Table*, const KernelInfo*);
  const char* (*name)(const CustomOp*);
  const char* (*provider)(const CustomOp*);
  int (*input_type)(const CustomOp*, size_t);
  size_t (*input_count)(const CustomOp*);
  int (*output_type)(const CustomOp*, size_t);
  size_t (*output_count)(const CustomOp*);
  void (*compute)(void* kernel, KernelContext*);
  void (*destroy)(void* kernel);
  Characteristic (*input_characteristic)(const CustomOp*, size_t);
  Characteristic (*output_characteristic)(const CustomOp*, size_t);
  void* memory_type_and_arities[5];
  Status* (*create_v2)(const CustomOp*, const Table*, const KernelInfo*, void** kernel);
  Status* (*compute_v2)(void* kernel, KernelContext*);
  void* infer_shapes;
  int (*first_opset)(const CustomOp*);
  int (*last_opset)(const CustomOp*);
};

// The operators of one name that may serve a node, with a kernel of each. They differ in their types.
struct Overload {
  const CustomOp* op;
  void* kernel;
  Overload* next;
};

// Why an operator cannot take these inputs, or null. Type 0 fits any.
Status* check_inputs(const CustomOp& op, const opkiln_tensor* inputs, size_t count);

// Calls the kernel, and gives `call` what it makes.
Status* compute(const Overload& overload, const KernelInfo& node, const opkiln_tensor* inputs,
                opkiln_call& call);

// Runs an app's code. An exception from it becomes a status, where the target's C++ library is linked.
Status* catching(FunctionRef<Status*()> work);

void add_kernel_infos(Table& table);
void add_kernel_contexts(Table& table);

}  // namespace opkiln::onnxruntime
