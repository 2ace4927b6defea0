#pragma once

#include "include/opkiln.h"
#include "runtime/program.h"

namespace opkiln {

// A loaded model. Its functions call `fail`.
class Session {
 public:
  Session() = default;
  ~Session();

  // One of these two comes first.
  void load(const Weights::Origin& origin, int threads);
  void share(const Session& other, int threads);

  // A run: the first checks and takes in the inputs, and the second gives the outputs. `lent` is empty, or
  // has for each input the output that the caller wants in the same memory, or -1.
  void bind(std::span<const opkiln_tensor> given, std::span<const int> lent = {});
  const opkiln_tensor* compute();

  opkiln_memory memory_use() const;
  void limit_memory(size_t bytes) { environment_.meter.limit = bytes; }
  void trim();

  std::span<const opkiln_tensor> inputs() const { return feedable_.first(model().graph.inputs.size()); }
  std::span<const opkiln_tensor> overridable() const { return feedable_.last(overrides_.size()); }
  std::span<const opkiln_tensor> feedable() const { return feedable_; }  // Both of those.
  std::span<const opkiln_tensor> outputs() const { return outputs_; }

  const model::Model& model() const { return *environment_.model; }

  void start_profile() { environment_.profiling = true; }
  std::span<const Operation> operations() const { return program_->operations(); }

 private:
  struct Override {
    Tensor initializer;
    Arena* memory;  // Null until a run gives the input.
  };

  void lay_out(int threads);
  void take_inputs(std::span<const opkiln_tensor> given, std::span<const int> lent);
  void within_limit(FunctionRef<void()> work);
  bool is_last_result(const void* data) const;
  void describe(std::span<const model::ValueId> ids, opkiln_tensor* described);
  size_t position_of(const char* input_name) const;

  // `given` is null if the run leaves the input out.
  void set_input(size_t index, const opkiln_tensor* given);
  bool is_fed(size_t index, const opkiln_tensor* given) const;
  void set_override(size_t index, const opkiln_tensor* given);

  Environment environment_;
  Program* program_ = nullptr;
  std::span<opkiln_tensor> feedable_;  // The inputs, and then those that have an initializer.
  std::span<opkiln_tensor> outputs_;
  std::span<Override> overrides_;
  Arena staged_{&environment_.meter};   // The inputs of a run, on their way in.
  Arena results_{&environment_.meter};  // Its outputs, on their way out.
  std::span<opkiln_tensor> last_results_;
};

}  // namespace opkiln
