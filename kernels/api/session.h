#pragma once

#include "include/opkiln.h"
#include "runtime/program.h"

namespace opkiln {

// A loaded model, and the border between callers' tensors and the runtime's. Its functions call `fail`.
class Session {
 public:
  // `path` is null for a model that is not a file.
  void load(const char* path, model::Bytes memory, int threads);

  // A run: the first checks and takes in the inputs, and the second gives the outputs.
  void bind(std::span<const opkiln_tensor> inputs);
  const opkiln_tensor* compute();

  std::span<const opkiln_tensor> inputs() const { return inputs_; }
  std::span<const opkiln_tensor> outputs() const { return outputs_; }

  const model::Model& model() const { return *environment_.model; }

  void start_profile() { environment_.profiling = true; }
  std::span<const Operation> operations() const { return program_->operations(); }

 private:
  std::span<const opkiln_tensor> describe(std::span<const model::ValueId> ids);
  size_t position_of(const char* input_name) const;
  void set_input(size_t index, const opkiln_tensor& given);
  opkiln_tensor result(size_t index);

  Environment environment_;
  Program* program_ = nullptr;
  std::span<const opkiln_tensor> inputs_, outputs_;
  Arena staged_;   // The inputs of a run, on their way in.
  Arena results_;  // Its outputs, on their way out.
};

}  // namespace opkiln
