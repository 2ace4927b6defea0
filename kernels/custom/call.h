#pragma once

#include "base/failure.h"
#include "custom/nodes.h"

// One call of an app's `shape` or `compute`, and the outputs that it gives.
struct opkiln_call {
 public:
  enum class Purpose { kShapes, kContents };

  // `outputs` has one for each of the node's. Those that are set are planned, and must be given as they are.
  // The others get memory of the arena. Calls `fail`.
  opkiln_call(const opkiln::CustomNode& node, Purpose purpose, std::span<opkiln::Tensor> outputs,
              opkiln::Arena& arena);

  // Calls `fail` if the callback fails, gives a wrong output, or leaves one out.
  void perform(std::span<const opkiln::Tensor> inputs);

  // See opkiln_operators.h. These never call `fail`, which would jump through the app's frames.
  bool set(size_t index, const opkiln_tensor* value);
  void* make(size_t index, const opkiln_tensor& form);

 private:
  const opkiln::Tensor& accept(size_t index, const opkiln_tensor& form);
  void* memory_of(size_t index);
  bool succeeds(opkiln::FunctionRef<void()> work);

  const opkiln::CustomNode& node_;
  const Purpose purpose_;
  const std::span<opkiln::Tensor> outputs_;
  opkiln::Arena& arena_;
  const std::span<void*> given_;  // Where the app has put each, as it lies at the library's border.
  opkiln::Failure failure_;
};
