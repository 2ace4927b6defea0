#pragma once

#include "include/opkiln.h"
#include "runtime/program.h"

namespace opkiln {

// A loaded model. Its functions call `fail`.
class Session {
 public:
  // `path` is null for a model that is not a file. Its external weights are then in `folder`, if that is
  // given.
  void load(const char* path, model::Bytes memory, int threads, const char* folder = nullptr);

  // A run: the first checks and takes in the inputs, and the second gives the outputs.
  void bind(std::span<const opkiln_tensor> given);
  const opkiln_tensor* compute();

  std::span<const opkiln_tensor> inputs() const { return feedable_.first(model().graph.inputs.size()); }
  std::span<const opkiln_tensor> overridable() const { return feedable_.last(overrides_.size()); }
  std::span<const opkiln_tensor> outputs() const { return outputs_; }

  const model::Model& model() const { return *environment_.model; }

  void start_profile() { environment_.profiling = true; }
  std::span<const Operation> operations() const { return program_->operations(); }

 private:
  struct Override {
    Tensor initializer;
    Arena* memory;  // Null until a run gives the input.
  };

  void describe(std::span<const model::ValueId> ids, opkiln_tensor* described);
  size_t position_of(const char* input_name) const;

  // `given` is null if the run leaves the input out.
  void set_input(size_t index, const opkiln_tensor* given);
  void set_override(size_t index, const opkiln_tensor* given);

  Environment environment_;
  Program* program_ = nullptr;
  std::span<opkiln_tensor> feedable_;  // The inputs, and then those that have an initializer.
  std::span<opkiln_tensor> outputs_;
  std::span<Override> overrides_;
  Arena staged_;   // The inputs of a run, on their way in.
  Arena results_;  // Its outputs, on their way out.
};

}  // namespace opkiln
